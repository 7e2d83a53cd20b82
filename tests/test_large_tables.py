"""What tables and runs do once they are large, here made to happen on small ones."""

import time

import pytest

from noesis_assets.config.source import SyncOptions
from noesis_assets.domain.errors import StoreError
from noesis_assets.live.update import Update
from noesis_assets.orchestration import jobs, narrowing
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.orchestration.runs import materialize_source
from noesis_assets.resources.store import search_table
from noesis_assets.resources.store.search_table import ChunkTable
from noesis_assets.resources.store.table import Table
from noesis_assets.sensors import look
from noesis_assets.stages import extraction
from noesis_assets.upkeep.forget import forget
from noesis_assets.upkeep.tidy import tidy_if_due
from tests.support.daemon import Daemon
from tests.support.files import paragraph, prose
from tests.support.large import treat_as_large


@pytest.fixture
def large(coded, monkeypatch):
    treat_as_large(monkeypatch)
    monkeypatch.setattr(narrowing, "LARGE_SOURCE", 0)
    for path in ("a.md", "x/b.md", "x/y/c.md", "z/d.md", "100%_/e.md"):
        coded.write(path, prose(path))
    coded.write("x/code.py", "def f(x):\n    return g(x) + 1\n\ndef g(x):\n    return f(x) * 2\n")
    return coded


def follow(world, *paths):
    """What `noesis up` does for these paths. Returns whether its run kept to them."""
    workspace = world.workspace()
    update = Update(workspace, workspace.source("docs"), paths).publish_text().publish_vectors()
    return (
        materialize_source(workspace, "docs", SyncOptions(), update.results)["manifest"].listing
        == jobs.NOT_LISTED
    )


def test_a_kill_between_emptying_and_deleting_old_passages_shows_none_of_them(large, monkeypatch):
    large.write("a.md", f"{prose('a', 2)}\nwalrus {prose('w', 1)}")
    large.sync()
    large.write("a.md", f"penguin {prose('p', 1)}")

    def die(table, where):
        if table.name == "chunks" and table.count(where):
            raise StoreError("killed")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Table, "delete", die)
        large.sync()
    assert (large.found("walrus"), large.found("penguin")) == ([], ["a.md"])
    assert len(large.chunks("a.md")) == 1
    assert all(hit.text for by in ("vector", "hybrid") for hit in large.search("walrus", by=by))
    large.assert_exact()


def test_forgetting_leaves_no_path_in_an_index(large):
    large.write("MARKname.md", "text")
    large.sync()
    forget(large.workspace(), "MARKname.md")
    index = large.store.layout.public / "manifest.lance"
    assert "by_path" in large.store.manifest._index_names()
    assert not [file for file in index.rglob("*") if file.is_file() and b"MARKname" in file.read_bytes()]


def test_tiny_fragments_are_gathered_and_nothing_else_changes(large):
    large.sync()
    for number in range(8):
        large.write(f"{number}.md", prose(number, 1))
        large.notice(f"{number}.md")
    before = large.content()
    large.store.chunks.gather()
    assert large.store.chunks.small_fragments() == 1
    assert large.content() == before


@pytest.fixture
def indexed(world, monkeypatch):
    monkeypatch.setattr(search_table, "INDEXED_FROM", 300)
    monkeypatch.setattr(search_table, "_ROWS_PER_PARTITION", 100)
    monkeypatch.setattr(search_table, "FULL_FRAGMENT", 200)
    world.write("a.md", prose("a", 400))
    world.sync()
    return world


@pytest.mark.parametrize(("passages", "segments"), [(2, [2, 2, 2, 2]), (20, [2, 1, 2, 1])])
def test_refreshes_do_not_break_the_vector_index_into_pieces(indexed, passages, segments):
    seen = []
    for number in range(4):
        indexed.write(f"{number}.md", prose(number, passages))
        indexed.sync()
        indexed.store.chunks.compact()
        tidy_if_due(indexed.workspace())
        seen.append(indexed.store.chunks.vector_segments())
    assert seen == segments
    for number in range(4):
        assert indexed.found(paragraph(f"{number} 1"), by="vector", k=1) == [f"{number}.md"]
    indexed.assert_exact()


def test_a_kill_between_training_a_vector_index_and_dropping_the_old_one(indexed, monkeypatch):
    indexed.write("b.md", prose("b", 2))
    indexed.sync()
    with monkeypatch.context() as patch:
        patch.setattr(ChunkTable, "_drop_vector_indexes", lambda *_, **__: None)
        indexed.store.chunks.build_vector_index()
    assert len(indexed.store.chunks._vector_indexes()) == 2
    assert indexed.found(paragraph("b 1"), by="vector", k=1) == ["b.md"]
    indexed.write("c.md", prose("c", 2))
    indexed.sync()
    indexed.store.chunks.compact()
    tidy_if_due(indexed.workspace())
    assert indexed.store.chunks._vector_indexes() == ["vectors_trained_on_404"]
    assert indexed.found(paragraph("c 1"), by="vector", k=1) == ["c.md"]


@pytest.mark.slow
def test_workers_read_plain_files_as_this_process_does(world, monkeypatch):
    for name, content in {
        "a.md": "# T\n\ntext",
        "b.txt": "caf\xe9 cr\xe8me".encode("cp1252"),
        "c.txt": b"\0\1\2\xff",
    }.items():
        world.write(name, content)
    world.write("key.txt", f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n")
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "_TEXT_FOR_WORKERS", 0)
        patch.setattr(extraction, "read_directly", None)
        world.sync()
    assert world.content() == world.clean_build()


@pytest.mark.slow
def test_the_run_after_a_live_edit_keeps_to_it_and_equals_a_clean_build(large, monkeypatch):
    assert not follow(large, "")
    large.write("100%_/e.md", "edited")
    large.write("new/deep/f.md", "added")
    assert follow(large, "100%_/e.md", "new")
    assert large.content() == large.clean_build()
    large.move("x/y", "z/y")
    large.delete("a.md")
    large.write("a.md/g.md", "a folder where a file was")
    assert follow(large, "x/y", "z/y", "a.md")
    assert large.content() == large.clean_build()
    large.write("x/code.py", "def f(x):\n    return x + 1\n")
    assert follow(large, "x/code.py")
    assert large.content() == large.clean_build()
    with open_instance(large.workspace().home) as instance:
        assert Daemon(large, instance).round() == Daemon(large, instance).stale() == {}
        monkeypatch.setattr(look, "CONFIRM_SECONDS", 0)
        time.sleep(0.01)
        assert Daemon(large, instance).round() == {"default/docs": "confirming the watcher's work"}
        assert Daemon(large, instance).round() == {}


@pytest.mark.slow
def test_a_run_is_whole_while_anything_else_is_behind(large):
    large.llm.fails = lambda prompt: True
    follow(large, "")
    large.llm.fails = lambda prompt: False
    large.write("a.md", "edited")
    assert not follow(large, "a.md")
    assert large.content() == large.clean_build()


def test_a_huge_document_that_is_cut_and_restored_around_a_kill_is_whole(large, monkeypatch):
    large.sync()
    large.write("a.md", prose("a.md", 2))

    def die(table, rows):
        raise StoreError("killed")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(ChunkTable, "upsert", die)
        large.sync()
    large.write("a.md", prose("a.md"))
    large.assert_exact()
