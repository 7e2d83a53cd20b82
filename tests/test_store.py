"""The store under rivals, a full disk, a backup and other format versions."""

import os
import resource
import shutil
import subprocess
import sys

import lancedb
import pytest

from noesis_assets.resources.store import places, versioning
from noesis_assets.resources.store.store import Store
from noesis_assets.stages import extraction, graph_plan
from tests.support.files import prose, word
from tests.support.world import World


def start(world, *arguments, **options):
    command = [sys.executable, "-m", "noesis_assets", "--home", world.home, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.slow
def test_two_first_syncs_start_together(served, server):
    for n in range(30):
        served.write(f"{n}.md", prose(n))
    for process in [start(served, "sync"), start(served, "sync")]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert len(server.texts) == len(served.chunks()) == 90
    served.assert_exact()


@pytest.mark.slow
def test_a_write_that_finds_no_room(served, server):
    served.write("a.md", "walrus")
    served.json("sync")
    served.write("a.md", "penguin")
    served.write("big.md", prose(1, 4000))
    process = start(
        served, "sync", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2)
    )
    error = process.communicate()[1]
    assert (process.returncode, error.count("\n")) == (1, 1), error
    assert error.startswith("Could not write the documents table")
    assert served.found("walrus") == ["a.md"]
    served.write("big.md", prose(1, 4))
    served.assert_exact()


def test_a_run_history_that_cannot_be_written_is_named_and_can_be_deleted(served):
    served.write("a.md", "walrus")
    history = served.home / ".noesis/dagster/history"
    history.mkdir(parents=True)
    (history / "runs.db").write_text("not a database" * 100)
    assert "can be deleted" in served.cli("sync", status=1).stderr
    shutil.rmtree(history.parent)
    assert served.json("sync")["added"] == 1


def test_a_backup_restores_elsewhere_with_ids_and_tags(world, tmp_path_factory):
    world.write("a.md", prose(1))
    world.write("b.docx", word("Title", "walrus"))
    world.sync()
    world.tag("a.md", "kept")
    restored = World(tmp_path_factory.mktemp("elsewhere"))
    shutil.copytree(world.root, restored.root, dirs_exist_ok=True)
    shutil.copytree(world.home / ".noesis/store", restored.home / ".noesis/store")
    documents = world.documents()
    shutil.rmtree(world.home)
    restored.converter = None
    assert +restored.sync().counts == {"unchanged": 2}
    assert restored.documents() == documents
    assert restored.found("walrus", by="hybrid", k=1) == ["b.docx"]


def test_a_lost_table_is_rebuilt_without_a_model_call(world):
    world.write("a.md", prose(1))
    world.sync()
    world.tag("a.md", "kept")
    documents = world.documents()
    for name in ("manifest", "documents", "chunks"):
        shutil.rmtree(world.store.layout.public / f"{name}.lance")
        world.reopen()
        assert world.embeds() == 0
        assert world.documents() == documents
    world.assert_exact()


@pytest.mark.parametrize("command", ["sync", "status", "gc", "search x", "check", "doc list", "forget a.md"])
def test_a_newer_format_is_refused_untouched(world, command):
    world.write("a.md", "walrus")
    world.sync()
    world.store.layout.format_file.write_text("99\n")
    before = snapshot(world.home)
    assert "newer Noesis" in world.cli(*command.split(), status=2).stderr
    assert snapshot(world.home) == before


def test_a_store_of_format_1_opens_and_pays_for_nothing(coded, monkeypatch):
    coded.write("a.py", "def f(x):\n    return g(x) + x * 2 - 1\n\ndef g(x):\n    return x\n")
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "PARSER", 1)
        patch.setattr(graph_plan, "LINKER", 1)
        coded.sync()
    database = lancedb.connect(coded.store.layout.public)
    database.open_table("symbols").drop_columns(["declarations"])
    database.open_table("documents").add_columns({"interface": "'a hash'"})
    coded.store.layout.format_file.write_text("1\n")
    coded.reopen()
    assert (coded.embeds(), len(coded.llm.prompts)) == (0, len(set(coded.llm.prompts)))
    coded.write("b.py", "from a import f\nf(1)")
    coded.write("c.md", "Prose.")
    coded.assert_exact()


def test_migrations_run_once_in_order_and_resume(world, monkeypatch):
    world.write("a.md", "walrus")
    world.sync()
    ran = []

    def interrupted_once(layout):
        ran.append("second")
        if ran.count("second") == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(
        versioning,
        "MIGRATIONS",
        [*versioning.MIGRATIONS, lambda layout: ran.append("first"), interrupted_once],
    )
    with pytest.raises(KeyboardInterrupt):
        world.sync()
    assert world.embeds() == 0
    assert world.found("walrus") == ["a.md"]
    assert ran == ["first", "second", "second"]
    assert int(world.store.layout.format_file.read_text()) == versioning.current_format()


def test_any_lancedb_client_can_search_the_tables(world):
    world.write("a.md", "walruses dive")
    world.write("b.md", "penguins swim")
    world.sync()
    database = lancedb.connect(world.json("status")["uri"])
    assert sorted(database.list_tables().tables) == [
        "chunks",
        "documents",
        "edges",
        "manifest",
        "summaries",
        "symbols",
    ]
    chunks = database.open_table("chunks")
    assert [row["path"] for row in chunks.search("Penguins", query_type="fts").to_list()] == ["b.md"]
    assert chunks.search(world.model.embed(["walruses"]).vectors[0]).to_list()[0]["path"] == "a.md"


@pytest.mark.slow
def test_an_idle_sync_imports_nothing_heavy_and_notices_what_is_not_idle(served):
    def is_idle(**environment):
        process = start(served, "sync", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"} | environment)
        imported = {line.split("|")[-1].strip() for line in process.communicate()[1].splitlines()}
        assert process.returncode == 0
        return imported.isdisjoint({"lancedb", "dagster", "pyarrow", "numpy", "litellm", "docling"})

    served.write("a.md", "walrus")
    served.write("b.zip", "a lasting problem")
    served.sync()
    assert is_idle()
    served.store.chunks.delete("true")
    assert not is_idle()
    assert served.found("walrus") == ["a.md"]


def test_a_table_is_opened_again_only_for_a_commit_of_another(world, monkeypatch):
    ours, theirs = (Store(world.store.layout).commits for _ in range(2))
    ours.append([{"source": "a"}])
    opened, open_table = [], lancedb.db.LanceDBConnection.open_table
    monkeypatch.setattr(
        lancedb.db.LanceDBConnection, "open_table", lambda *given: opened.append(1) or open_table(*given)
    )
    ours.append([{"source": "b"}])
    assert (ours.count(), opened) == (2, [])
    theirs.append([{"source": "c"}])
    assert ours.count() == 3


def test_a_commit_is_seen_that_was_killed_before_its_hint_and_within_a_tick(world, monkeypatch):
    ours, theirs = (Store(world.store.layout).commits for _ in range(2))
    versions, mark = world.store.layout.private / "commits.lance/_versions", places.mark
    monkeypatch.setattr(places, "mark", lambda place: "" if place == versions else mark(place))
    ours.append([{"source": "a"}])
    hint = (versions / "latest_version_hint.json").read_bytes()
    theirs.append([{"source": "b"}])
    (versions / "latest_version_hint.json").write_bytes(hint)
    assert ours.count() == 2


def test_a_stamp_does_not_vouch_for_another_writer(world, monkeypatch):
    world.write("a.md", "walrus")
    with monkeypatch.context() as patch:
        patch.setattr(
            "noesis_assets.upkeep.tidy.tidy_if_due", lambda workspace: world.store.chunks.delete("true")
        )
        world.sync()
    world.store.layout.sweep_mark.touch()
    world.sync()
    assert world.found("walrus") == ["a.md"]


def test_a_file_that_came_and_went_between_full_syncs(world):
    world.write("a.md", "walrus")
    world.sync()
    world.sync(world.write("b.md", "penguin"))
    world.delete("b.md")
    world.sync()
    assert list(world.ids()) == ["a.md"]
