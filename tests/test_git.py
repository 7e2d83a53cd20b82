"""Git sources, on real repositories."""

import shutil
from unittest import mock

import pytest

from noesis_assets.config.remotes import Remote
from noesis_assets.resources.repository import Repository
from tests.support.commits import watching_commits
from tests.support.files import prose
from tests.support.repos import GitServer, commit, git


@pytest.fixture
def repo(world):
    git(world.root, "init", "-b", "main")
    world.configure_source(git=True)
    return world


def reasons(report):
    return {problem.path: problem.reason for problem in report.problems}


def test_commits_are_indexed_and_the_work_tree_is_not(repo, monkeypatch):
    assert repo.sync().complete  # no commits yet
    repo.write("a.md", "walrus")
    repo.write("built/b.md", "tracked though ignored")
    repo.write("drafts/c.md", "walrus")
    repo.write(".gitignore", "built/")
    repo.write(".noesisignore", "drafts/")
    for secret in (".env", "id_rsa", "server.pem", "credentials.json", "prod.tfvars", "secrets.yaml"):
        repo.write(secret, "walrus")
    (repo.root / "link.md").symlink_to("/etc/passwd")
    tip = commit(repo.root)
    repo.write("a.md", "dirty")
    repo.write("untracked.md", "walrus")
    monkeypatch.setenv("GIT_DIR", str(repo.home))  # as in another repository's hook
    repo.sync()
    assert sorted(repo.ids()) == ["a.md", "built/b.md"]
    assert [(hit.path, hit.commit) for hit in repo.search("walrus")] == [("a.md", tip)]
    repo.assert_exact()


def test_an_amended_and_pruned_tip_costs_only_the_difference(repo):
    repo.write("a.md", prose("a"))
    repo.write("b.md", "walrus")
    old = commit(repo.root)
    repo.sync()
    repo.write("b.md", "penguin")
    tip = commit(repo.root, "--amend")
    git(repo.root, "reflog", "expire", "--expire=now", "--all")
    git(repo.root, "gc", "--prune=now")
    assert old not in git(repo.root, "cat-file", "--batch-all-objects", "--batch-check")
    with mock.patch.object(Repository, "blob", autospec=True, side_effect=Repository.blob) as blob:
        assert repo.embeds() == 1
    assert {call.args[1] for call in blob.call_args_list} == {git(repo.root, "rev-parse", "HEAD:b.md")}
    assert {hit.commit for hit in repo.search("penguin " + prose("a"))} == {tip}
    repo.assert_exact()


def test_a_name_in_other_scripts_through_its_life(repo):
    first, second = "docs/résumé 计划.md", "docs/更新 résumé.md"
    repo.write(first, prose(1))
    commit(repo.root)
    repo.sync()
    doc_id = repo.ids()[first]
    repo.write(first, prose(1) + "walrus")
    commit(repo.root)
    assert repo.sync().changes == [("docs", first, "modified")]
    repo.move(first, second)
    commit(repo.root)
    assert repo.embeds() == 0
    assert (repo.ids(), repo.found("walrus")) == ({second: doc_id}, [second])
    repo.delete(second)
    commit(repo.root)
    assert repo.sync().changes == [("docs", second, "removed")]
    repo.assert_exact()


def test_a_branch_and_back_calls_no_model(repo, coded):
    repo.write("a.py", "def area(w, h):\n    check(w)\n    return w * h + 1\n")
    repo.write("notes/b.md", "walrus")
    commit(repo.root)
    git(repo.root, "tag", "-a", "v1", "-m", "v1")
    repo.sync()
    git(repo.root, "switch", "-c", "other")
    repo.write("a.py", "def area(w, h):\n    check(h)\n    return w * h + 2\n")
    repo.delete("notes/b.md")
    commit(repo.root)
    assert repo.llm_calls() > 0
    repo.configure_source(ref="v1")
    paid = len(repo.model.texts)
    assert (repo.llm_calls(), len(repo.model.texts)) == (0, paid)
    assert repo.found("walrus") == ["notes/b.md"]
    repo.assert_exact()


def test_no_hit_names_a_commit_that_lacks_its_text(repo):
    repo.write("a.md", "animal walrus")
    texts = {commit(repo.root): "animal walrus"}
    repo.sync()
    repo.write("a.md", "animal penguin")
    texts[commit(repo.root)] = "animal penguin"
    seen = []
    with watching_commits(lambda table: seen.extend(repo.search("animal"))):
        repo.sync()
    assert all(hit.commit is None or texts[hit.commit] == hit.text for hit in seen)
    assert seen[0].commit is None
    assert seen[-1].commit is not None


def test_submodules_and_lfs_pointers_are_named(repo):
    repo.write("a.md", "walrus")
    repo.write("big.pdf", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    tip = commit(repo.root)
    git(repo.root, "update-index", "--add", "--cacheinfo", f"160000,{tip},lib")
    git(repo.root, "commit", "-m", "submodule")
    report = repo.sync()
    assert report.complete
    assert "submodule" in reasons(report)["lib"]
    assert "Git LFS" in reasons(report)["big.pdf"]
    assert repo.found("sha256") == []


@pytest.mark.parametrize("flags", [["--bare"], ["--depth", "1"]], ids=["bare", "shallow"])
def test_bare_and_shallow_clones(repo, flags, tmp_path):
    commit(repo.root)
    repo.write("a.md", "walrus")
    commit(repo.root)
    git(tmp_path, "clone", *flags, repo.root.as_uri(), "clone")
    repo.configure_source(location=str(tmp_path / "clone"))
    assert repo.sync().complete
    assert repo.found("walrus") == ["a.md"]


def test_a_repository_that_is_away_removes_nothing(repo, tmp_path):
    repo.write("a.md", "walrus")
    commit(repo.root)
    git(repo.root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--bare", "--filter=blob:none", repo.root.as_uri(), "partial")
    git(tmp_path, "init", "empty")
    repo.sync()
    for settings, cause in [
        ({"ref": "gone"}, "no branch, tag or commit gone"),
        ({"ref": "", "location": str(tmp_path / "missing")}, "missing"),
        ({"location": str(repo.home)}, "not the top folder"),
        ({"location": str(tmp_path / "partial")}, "partial clone"),
        ({"location": str(tmp_path / "empty")}, "--allow-removals"),
        ({"location": (tmp_path / "missing").as_uri()}, "git says"),
    ]:
        repo.configure_source(**settings)
        report = repo.sync()
        assert (report.complete, repo.found("walrus")) == (False, ["a.md"])
        assert cause in reasons(report)[""]


def test_a_url_follows_force_pushes_tags_and_short_commit_ids(repo):
    repo.configure_source(location=repo.root.as_uri())
    assert repo.sync().complete  # no commits yet
    repo.write("a.md", "walrus")
    first = commit(repo.root)
    git(repo.root, "tag", "-a", "v1", "-m", "v1")
    repo.sync()
    repo.write("a.md", "penguin")
    amended = commit(repo.root, "--amend")
    for ref, word, tip in [
        ("", "penguin", amended),
        ("v1", "walrus", first),
        (amended[:8], "penguin", amended),
    ]:
        repo.configure_source(ref=ref)
        assert repo.sync().complete
        assert [(hit.text, hit.commit) for hit in repo.search("walrus penguin")] == [(word, tip)]
    shutil.rmtree(repo.home / ".noesis/clones")
    assert repo.embeds() == 0


@pytest.mark.slow
def test_a_credential_is_used_and_never_stored_or_shown(served, tmp_path, monkeypatch):
    git(served.root, "init")
    served.write("a.md", "walrus")
    commit(served.root)
    (tmp_path / "gitconfig").write_text(f"[credential]\nhelper = store --file {served.home}/saved\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    served.configure(sources={})
    with GitServer(tmp_path, "me:s3cr/et") as host:
        url = f"http://me:s3cr%2Fet@127.0.0.1:{host.server_port}/docs"
        shown = served.cli("source", "add", "my-repo", url, "--git").output
        assert "NOESIS_GIT_LOGIN_MY_REPO" in shown
        shown += served.cli("sync", status=1).output
        assert "needs a login" in shown
        monkeypatch.setenv("NOESIS_GIT_LOGIN_MY_REPO", "me:s3cr/et")
        for command in ("sync", "status", "source list --json", f"sync {url}", f"source add x {url}"):
            shown += served.cli(*command.split(), status=2 if url in command else 0).output
        host.shutdown()
    assert served.found("walrus") == ["a.md"]
    assert "s3cr" not in shown
    assert not [file for file in served.home.rglob("*") if file.is_file() and b"s3cr" in file.read_bytes()]


@pytest.mark.parametrize(
    ("location", "url", "credential"),
    [
        ("https://token@host/a.git", "https://host/a.git", ("token", "")),
        ("https://me:pa/ss@host:8443/a.git", "https://host:8443/a.git", ("me", "pa/ss")),
        ("https://host:8443/@group/a.git", "https://host:8443/@group/a.git", None),
        ("ssh://git:secret@host/a.git", "ssh://git@host/a.git", None),
        ("git@host:group/a.git", "git@host:group/a.git", None),
    ],
)
def test_urls_lose_their_credentials(location, url, credential):
    remote = Remote.parse(location)
    assert (remote.url, remote.credential) == (url, credential)


def test_wrong_git_sources_are_refused_when_added(repo):
    commit(repo.root)
    for arguments, cause in [
        ([repo.home, "--git"], "not the top folder"),
        ([repo.root, "--git", "--ref", "nope"], "no branch"),
        ([repo.root, "--git", "--ref=--upload-pack=x"], "cannot name"),
        ([repo.root, "--ref", "main"], "--git"),
        (["https://me:p@ss/word@example.invalid/a", "--git"], "%40"),
        (["ftp://example.invalid/a", "--git"], "https"),
    ]:
        assert cause in repo.cli("source", "add", "new", *arguments, status=2).stderr
