"""Which files are indexed, and under what names."""

import os

import pytest

from tests.support.files import prose

ODD_NAMES = [
    "chef's notes/today's menu.md",
    "2025/Budget, final [v2].md",
    "100%_done.md",
    'a\\b "c"\n.md',
    "计划 é.md",
]
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "A1b2" * 16 + "\n-----END RSA PRIVATE KEY-----\n"


def indexed(world, *paths):
    for path in paths:
        world.write(path, f"words of {path}")
    world.sync()
    return sorted(world.ids())


def test_odd_names_are_indexed_filtered_and_deleted_exactly(world):
    remaining = indexed(world, *ODD_NAMES, "100x_done.md")
    assert len(remaining) == len(ODD_NAMES) + 1
    for name in ODD_NAMES:
        assert world.found("words", paths=(name,)) == [name]
        world.delete(name)
        world.sync(world.root / name)
        remaining.remove(name)
        assert world.found("words") == remaining
    world.assert_exact()


def test_like_names_are_separate_documents(world):
    indexed(world, "q1 plan.md", "q1-plan.md", "a/README.md", "b/README.md")
    assert len(set(world.ids().values())) == 4
    world.assert_exact()


def test_a_name_that_is_not_utf8_is_reported(world):
    world.write(os.fsdecode(b"caf\xe9.md"), "x")
    world.write(".gitignore", "*.log")
    assert indexed(world, "fine.md") == ["fine.md"]
    (problem,) = world.sync().problems
    assert (problem.path, problem.behind) == ("caf\\xe9.md", False)
    world.assert_exact()


def test_litter_is_counted_but_is_no_problem(world):
    litter = [
        "~$report.docx",
        ".a.swp",
        "b.pdf.crdownload",
        ".DS_Store",
        "uv.lock",
        "package-lock.json",
        "x.MIN.js",
    ]
    folders = ["node_modules/a/b.js", "py/pyvenv.cfg", "go/vendor/x.go"]
    assert indexed(world, *litter, *folders, "go/go.mod", "vendor/contract.md") == [
        "go/go.mod",
        "vendor/contract.md",
    ]
    report = world.sync()
    assert report.problems == []
    assert report.left_out == {
        "temporary": 3,
        "hidden": 1,
        "lock file": 2,
        "minified": 1,
        "dependency folder": 3,
    }
    world.assert_exact()


def test_links_and_pipes(world, tmp_path):
    (tmp_path / "outside.md").write_text("outside")
    world.write("sub/a.md", "inside")
    for name, target in {
        "sub/up": "..",
        "broken": "nowhere",
        "out.md": "../outside.md",
        "all": tmp_path,
        "twin.md": "sub/a.md",
    }.items():
        (world.root / name).symlink_to(target)
    os.mkfifo(world.root / "pipe.txt")
    assert indexed(world) == ["sub/a.md"]
    world.assert_exact()


def test_gitignore_is_anchored_and_removes_what_it_comes_to_cover(world):
    world.write(".gitignore", "/out/\n")
    assert indexed(world, "out/a.md", "src/out/a.md") == ["src/out/a.md"]
    world.write(".gitignore", "out/\n")
    assert indexed(world) == []
    world.assert_exact()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_nested_ignore_files_and_exceptions(world, encoding):
    world.write(".gitignore", "*.log\r\n[z-a\r\n!\r\nbuild/\r\n".encode(encoding))
    world.write("sub/.gitignore", "!keep.log\n")
    world.write(".noesisignore", "draft*\r\n!build/\r\n".encode(encoding))
    paths = ["a.log", "sub/keep.log", "sub/b.log", "sub/draft.md", "build/x.md"]
    assert indexed(world, *paths) == ["build/x.md", "sub/keep.log"]


def test_the_enclosing_repository_s_rules_apply_unless_they_cover_the_root(world, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text("/docs/private.md\n")
    assert indexed(world, "a.md", "private.md") == ["a.md"]
    (tmp_path / ".gitignore").write_text("docs/\n")
    assert indexed(world) == ["a.md", "private.md"]


def test_secrets_stay_out_whatever_is_included(world):
    world.configure_source(include=["*", "**/*", ".env"])
    for name in [
        ".env",
        "id_rsa",
        "server.pem",
        "credentials.json",
        "prod.tfvars",
        "secrets.yaml",
        "a/SERVER.KEY",
    ]:
        world.write(name, "hunter2")
    world.write("deploy", f"hunter2\n{KEY}")
    world.write("project-123.json", '{"name": "hunter2", "private_key": "' + KEY.replace("\n", "\\n") + '"}')
    world.write("secrets.md", "A key starts with -----BEGIN RSA PRIVATE KEY----- and must stay private.")
    for name in [
        "secrets/prod.yaml",
        "credentials (1).json",
        "Chrome Passwords.csv",
        "api-key.txt",
        "kubeconfig",
    ]:
        world.write(name, "hunter2")
    world.write("quoted.md", "hunter2\n" + KEY.replace("\n", "\n> "))
    world.write("wiki.html", f"<p>hunter2</p><pre>{KEY}</pre>")
    world.write("secretary.txt", "no word of the list")
    report = world.sync()
    assert report.left_out == {"key or credential": 12}
    assert [problem.path for problem in report.problems] == [
        "deploy",
        "project-123.json",
        "quoted.md",
        "wiki.html",
    ]
    assert "hunter2" not in repr((world.content(), world.model.texts))
    assert world.found("private") == ["secrets.md"]
    world.assert_exact()


def test_allow_lifts_only_what_it_names(world):
    world.configure_source(allow=[".github", "example.pem"])
    world.write("example.pem", KEY)
    paths = [".github/ci.yml", ".github/secrets.yaml", ".other/a.md"]
    assert indexed(world, *paths) == [".github/ci.yml", "example.pem"]
    assert world.chunks("example.pem")


def test_include_and_exclude(world):
    world.configure_source(include=["*.md"], exclude=["old/"])
    assert indexed(world, "a.md", "deep/b.md", "c.txt", "old/d.md") == ["a.md", "deep/b.md"]


def test_text_without_an_extension(world):
    indexed(world, "Makefile", "LICENSE")
    assert world.found("words") == ["LICENSE", "Makefile"]
    world.assert_exact()


def test_the_index_does_not_index_itself(world):
    world.home = world.root
    world.configure(store={"uri": "visible-store"})
    world.configure_source(allow=["*"])
    world.write("a.md", prose(1))
    world.sync()
    assert +world.sync().counts == {"unchanged": 1}
    assert list(world.ids()) == ["a.md"]
