"""Each kind of damage fails its check, and `sync --rehash` mends it."""

import lancedb
import pytest

from noesis_assets.checks.integrity import CHECKS
from noesis_assets.resources.store.sql import equals
from tests.support.files import prose
from tests.support.models import CountingEmbedder

A = equals("path", "a.md")
CODE = equals("path", "c.py")
GRAPH, SUMMARIES = "graph_matches_code", "summaries_current"
ROWS, TEXT, VECTORS, CURRENT, DEEP = (
    "no_orphans_or_duplicates",
    "chunks_cover_text",
    "vectors_complete",
    "source_is_current",
    "equals_clean_build",
)


def copy_row(table, where=A, **changes):
    table.add([table.search().where(where).limit(1).to_list()[0] | changes])


def drop_one_chunk(table):
    table.delete(f"{A} AND start_line = 3")


DAMAGE = {
    "duplicate chunk": (ROWS, "chunks", copy_row),
    "duplicate document": (ROWS, "documents", copy_row),
    "duplicate file": (ROWS, "manifest", copy_row),
    "two ids at one path": (ROWS, "manifest", lambda t: copy_row(t, doc_id="0")),
    "orphan chunk": (ROWS, "chunks", lambda t: copy_row(t, chunk_id="0", doc_id="0")),
    "orphan document": (ROWS, "documents", lambda t: copy_row(t, doc_id="0", path="gone.md")),
    "chunk of no source": (ROWS, "chunks", lambda t: copy_row(t, chunk_id="0", doc_id="0", source="ghost")),
    "lost file row": (ROWS, "manifest", lambda t: t.delete(A)),
    "lost document": (ROWS, "documents", lambda t: t.delete(A)),
    "lost chunk": (TEXT, "chunks", drop_one_chunk),
    "phantom chunk": (TEXT, "chunks", lambda t: copy_row(t, chunk_id="0", text="phantom")),
    "altered chunk": (TEXT, "chunks", lambda t: t.update(A, {"text": "altered"})),
    "wrong lines": (TEXT, "chunks", lambda t: t.update(A, {"start_line": 99})),
    "altered document": (TEXT, "documents", lambda t: t.update(A, {"text": "altered"})),
    "lost vector": (VECTORS, "chunks", lambda t: t.update(A, {"vector": None})),
    "another model": (
        VECTORS,
        "chunks",
        lambda t: t.update_field_metadata({"path": "vector", "metadata": {"noesis:model": "other"}}),
    ),
    "lost tags": (CURRENT, "documents", lambda t: t.update(A, {"tags": ["wrong"]})),
    "wrong hash": (DEEP, "manifest", lambda t: t.update(A, {"content_hash": "0"})),
    "wrong title": (DEEP, "documents", lambda t: t.update(A, {"title": "wrong"})),
    "wrong outline": (DEEP, "documents", lambda t: t.update(CODE, {"calls": ""})),
    "duplicate symbol": (ROWS, "symbols", lambda t: copy_row(t, CODE)),
    "lost symbol": (GRAPH, "symbols", lambda t: t.delete("name = 'f'")),
    "moved symbol": (GRAPH, "symbols", lambda t: t.update("name = 'f'", {"start_line": 9})),
    "orphan symbol": (GRAPH, "symbols", lambda t: copy_row(t, CODE, symbol_id="0", path="gone.py")),
    "lost edge": (GRAPH, "edges", lambda t: t.delete("kind = 'calls'")),
    "phantom edge": (GRAPH, "edges", lambda t: copy_row(t, CODE, edge_id="0", to_id="0")),
    "duplicate summary": (ROWS, "summaries", copy_row),
    "lost summary": (SUMMARIES, "summaries", lambda t: t.delete("name = 'f'")),
    "altered summary": (SUMMARIES, "summaries", lambda t: t.update(A, {"text": "altered"})),
    "orphan summary": (SUMMARIES, "summaries", lambda t: copy_row(t, summary_id="0", node_id="0")),
    "summary with no vector": (VECTORS, "summaries", lambda t: t.update(A, {"vector": None})),
    "wrong vector": (DEEP, "chunks", lambda t: t.update(A, {"vector": [1.0] * 32})),
}


@pytest.mark.parametrize(("check", "table", "damage"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_found_and_mended(world, check, table, damage, request):
    if table in ("symbols", "edges", "summaries"):
        request.getfixturevalue("coded")
    world.write("a.md", prose("a"))
    world.write("c.py", "def f(x):\n    while x > 1:\n        x = g(x) + 1\ndef g(x): ...\n")
    world.sync()
    world.tag("a.md", "kept")
    healthy = world.content(), world.documents()
    damage(lancedb.connect(world.store.layout.public).open_table(table))
    assert check in world.failed_checks()
    assert world.embeds(rehash=True) == 0
    assert not world.failed_checks()
    assert (world.content(), world.documents()) == healthy


def test_the_command_writes_nothing_and_calls_no_model(served, server):
    served.write("a.md", "walrus")
    served.sync()
    assert served.json("check", "--deep")["passed"]
    served.write("a.md", "penguin")
    served.write("new.html", "<p>badger</p>")
    before = served.store.layout.revision(), len(server.requests)
    failed = [check for check in served.json("check", "--deep", status=1)["checks"] if not check["passed"]]
    assert [check["name"] for check in failed] == [CURRENT, DEEP]
    assert [problem["path"] for problem in failed[0]["problems"]] == ["a.md", "new.html"]
    assert (served.store.layout.revision(), len(server.requests)) == before


def test_in_a_change_of_model_only_the_sources_that_hold_it_up_fail(world, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "b.md").write_text("penguin")
    world.write("a.md", "walrus")
    world.configure(sources=world.settings["sources"] | {"other": {"location": str(other)}})
    world.sync()
    world.model = CountingEmbedder("second")
    world.sync("docs")
    workspace = world.workspace()
    failing = {name for name, s in workspace.sources.items() for check in CHECKS if check.find(workspace, s)}
    assert failing == {"other"}
