"""Compaction, expiry, `gc` and `forget`."""

import os
import time
from datetime import UTC, datetime, timedelta

import lancedb
import pytest

from noesis_assets.resources.store import tended
from noesis_assets.resources.store.version import Version
from noesis_assets.upkeep import tidy
from noesis_assets.upkeep.forget import allow_again, forget
from noesis_assets.upkeep.tidy import collect_garbage
from tests.support.files import prose, word
from tests.support.world import World


def let_days_pass(world, days):
    """Back-dates every clock in the store."""
    then = datetime.now(UTC) - timedelta(days=days)
    for cache in (world.store.vectors, world.store.conversions):
        cache.update("unused_since IS NOT NULL", unused_since=then)
    world.store.departed.update("true", deleted_at=then)
    os.utime(world.store.layout.sweep_mark, (then.timestamp(),) * 2)


def files_with(world, text):
    return [file for file in world.home.rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@pytest.mark.slow
def test_many_edits_stay_compact_and_gc_brings_the_size_back(
    world, tmp_path_factory, pytestconfig, monkeypatch
):
    edits = pytestconfig.getoption("edits")
    monkeypatch.setattr(tidy, "_FRAGMENTS", min(tidy._FRAGMENTS, edits // 3))
    for n in range(50):
        world.write(f"{n}.md", prose(n, 6))
    world.sync()
    for edit in range(edits):
        world.write(f"{edit % 50}.md", prose(edit % 50, 6) + f"edit {edit}\n")
        assert world.embeds() == 1
    assert max(table.small_fragments() for table in world.store.tables) <= tidy._FRAGMENTS + 2
    assert world.store.chunks.unindexed() < 300
    collected = collect_garbage(world.workspace())
    clean = World(tmp_path_factory.mktemp("clean"))
    clean.configure(**world.settings)
    clean.sync()
    assert collected.bytes_after <= 2 * collect_garbage(clean.workspace()).bytes_after
    world.assert_exact()


def test_clean_up_spares_a_version_that_was_current_a_moment_ago(world, monkeypatch):
    monkeypatch.setattr(tended, "GRACE", timedelta(seconds=2))
    world.write("a.md", "walrus")
    world.sync()
    time.sleep(1.2)
    world.store.chunks.update("true", text="walrus")
    time.sleep(3.5)
    reader = lancedb.connect(world.store.layout.public).open_table("chunks")
    oldest = reader.list_versions()[0]["version"]
    world.store.chunks.update("true", text="penguin")
    world.store.chunks.compact()
    assert reader.to_arrow()["text"].to_pylist() == ["walrus"]
    assert reader.list_versions()[0]["version"] > oldest


def test_a_search_outlives_a_gc(world, monkeypatch):
    world.write("a.md", "a walrus")
    world.sync()
    take = Version.take

    def take_after_a_gc(version, *arguments):
        monkeypatch.undo()
        world.write("a.md", "a penguin")
        world.sync()
        collect_garbage(world.workspace())
        return take(version, *arguments)

    monkeypatch.setattr(Version, "take", take_after_a_gc)
    assert [hit.text for hit in world.search("a")] == ["a penguin"]


@pytest.mark.parametrize(("days", "kept"), [(29, True), (31, False)])
def test_unused_work_and_departed_ids_expire_by_themselves(world, days, kept):
    gone = word("Title", "walrus")
    world.write("stays.docx", word("Other", "penguin"))
    world.write("a.docx", gone)
    world.sync()
    world.tag("a.docx", "tag")
    doc_id = world.ids()["a.docx"]
    world.delete("a.docx")
    world.sync()
    for _ in range(2):  # the first sweep notes what is unused
        let_days_pass(world, days)
        world.sync()
    store = world.store
    assert [t.count() for t in (store.vectors, store.conversions, store.labels)] == [1 + kept, 1 + kept, kept]
    world.write("a.docx", gone)
    assert world.embeds() == (not kept)
    assert (world.ids()["a.docx"] == doc_id) == kept


def test_using_a_result_again_restarts_its_retention(world):
    for text in ("walrus", "penguin"):
        world.write("a.md", text)
        world.sync()
    collect_garbage(world.workspace())
    let_days_pass(world, 31)
    world.store.layout.sweep_mark.touch()
    for text in ("walrus", "penguin"):
        world.write("a.md", text)
        world.sync()
    assert collect_garbage(world.workspace()).expired["vectors"] == 0


@pytest.mark.parametrize("deleted_first", [False, True])
def test_forget_erases_every_version_and_keeps_the_file_out(world, deleted_first):
    for n in range(40):
        world.write(f"{n}.md", f"note {n}")
    for secret in ("qzxold", "qzxnew"):
        content = word("qzxtitle", secret)
        world.write("secret.docx", content)
        world.sync()
        collect_garbage(world.workspace())
    world.tag("secret.docx", "qzxtag")
    if deleted_first:
        world.delete("secret.docx")
        world.sync()
    assert files_with(world, "qzxold")
    keyword_index = list(world.home.rglob("_indices/*/*"))  # compressed, so its words cannot be looked for
    assert keyword_index

    forget(world.workspace(), "secret.docx")
    assert not [file for part in ("qzxold", "qzxnew", "qzxt") for file in files_with(world, part)]
    assert not any(file.exists() for file in keyword_index)
    assert (world.store.vectors.count(), world.store.conversions.count()) == (40, 0)
    for table in world.store.tables:
        assert table.read(lambda t: (len(t.list_versions()), t.stats()["num_deleted_rows"])) == (1, 0)

    world.write("secret.docx", content)
    assert world.sync(rehash=True).left_out == {"forgotten": 1}
    world.move("secret.docx", "moved.docx")
    world.sync()
    world.write("moved.docx", word("qzxtitle", "edited"))
    assert world.embeds() == 0
    assert not files_with(world, "qzxtitle")
    assert not world.failed_checks()
    allow_again(world.workspace(), "moved.docx")
    world.assert_exact()


def test_forgetting_an_overwritten_document_spares_its_successor(world):
    world.write("a.md", "walrus")
    world.write("b.md", "penguin")
    world.sync()
    overwritten = world.ids()["a.md"]
    world.move("b.md", "a.md")
    world.sync()
    forget(world.workspace(), overwritten)
    assert not files_with(world, "walrus")
    world.write("a.md", "penguin again")
    world.sync()
    assert world.found("again") == ["a.md"]


def test_forget_names_the_copies_that_it_leaves(world):
    world.write("a.md", "walrus")
    world.write("b.md", "walrus")
    world.sync()
    assert forget(world.workspace(), "a.md").copies == ["docs:b.md"]
    world.move("b.md", "c.md")
    assert world.embeds() == 0
    assert world.found("walrus", by="vector") == ["c.md"]
    forget(world.workspace(), "c.md")
    assert not files_with(world, "walrus")
    assert world.store.vectors.count() == 0
