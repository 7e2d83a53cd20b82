"""Finding and listing documents."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from noesis_assets.domain.callers import REQUEST_IDS
from noesis_assets.domain.errors import NotFound, UsageError
from noesis_assets.resources.fetcher.addresses import page_path
from noesis_assets.resources.store.sql import all_of, equals, one_of, quote
from noesis_assets.resources.store.table import Row, Table
from noesis_assets.retrieval.filters import Filters
from noesis_assets.stages.workspace import Workspace

METADATA = [
    *("doc_id", "source", "path", "title", "format", "content_hash", "chars", "mode", "state", "problem"),
    *("tags", "category", "doc_type", "tenant_id", *REQUEST_IDS),
]


def list_documents(workspace: Workspace, filters: Filters) -> list[Row]:
    """Their metadata, by source and path."""
    if not workspace.layout.exists():
        return []
    return _in_order(workspace.store.documents.rows(METADATA, filters.where(workspace)))


def page_of_documents(
    workspace: Workspace, filters: Filters, words: str, state: str | None, offset: int, limit: int
) -> tuple[int, list[Row]]:
    """How many there are in all, and some of them. Each of the `words` must be in the path or the title."""
    if not workspace.layout.exists():
        return 0, []
    named = (f"contains(lower(concat(path, ' ', title)), {quote(word)})" for word in words.lower().split())
    where = all_of(filters.where(workspace), state and equals("state", state), *named)
    places = workspace.store.documents.arrow(["doc_id", "source", "path"], where)
    ids = places.sort_by([("source", "ascending"), ("path", "ascending")]).slice(offset, limit)["doc_id"]
    return len(places), _in_order(workspace.store.documents.get(ids.to_pylist(), METADATA))


def _in_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row["source"], row["path"]))


def chunks_of_document(workspace: Workspace, doc_id: str, offset: int, limit: int) -> list[Row]:
    chunks, columns = (
        workspace.store.chunks,
        ["chunk_id", "start_line", "end_line", "page", "heading", "text"],
    )
    places = chunks.arrow(columns[:3], equals("doc_id", doc_id)).sort_by(
        [(name, "ascending") for name in columns[1:3]]
    )
    ids = places.slice(offset, limit)["chunk_id"].to_pylist()
    embedded = chunks.values("chunk_id", f"{one_of('chunk_id', ids)} AND vector IS NOT NULL")
    rows = {
        row["chunk_id"]: row | {"embedded": row["chunk_id"] in embedded} for row in chunks.get(ids, columns)
    }
    # A long line has several chunks, which only the text can put in order.
    tied = [doc_id] * (len({row["start_line"] for row in rows.values()}) < len(rows))
    text = "".join(row["text"] for row in workspace.store.documents.get(tied, ["text"]))
    return sorted(rows.values(), key=lambda row: (row["start_line"], text.find(row["text"])))


class Excerpt(NamedTuple):
    text: str
    first_line: int
    has_more: bool


def excerpt(text: str, line: int, start: int = 0, end: int | None = None) -> Excerpt:
    """The characters from `start` up to `end`, counted from the beginning of a line."""
    *before, rest = text.split("\n", line - 1)
    rest = rest if len(before) == line - 1 else ""
    return Excerpt(rest[start:end], line + rest.count("\n", 0, start), end is not None and end < len(rest))


def read_document(workspace: Workspace, reference: str) -> Row:
    """Its metadata, its number of chunks and its text."""
    store = workspace.store
    row = locate(reference, [store.documents], [*METADATA, "text"])
    return row | {"chunks": store.chunks.count(equals("doc_id", row["doc_id"]))}


def locate(reference: str, tables: list[Table], columns: Sequence[str] = ("doc_id", "source", "path")) -> Row:
    """The row for a doc_id, a path relative to its source, or SOURCE:path, from the first table with one."""
    source, _, path = reference.partition(":")
    readings = (
        equals("doc_id", reference),
        f"{equals('source', source)} AND {equals('path', path)}",
        equals("path", page_path(reference).removeprefix("./")),
    )
    for table in tables:
        for where in readings:
            rows = table.rows(columns, where)
            places = sorted({f"{row['source']}:{row['path']}" for row in rows})
            if len(places) > 1 and where is not readings[0]:
                raise UsageError(f"{reference} could mean {' or '.join(places)}: name one of those.")
            if rows:
                return rows[0]
    raise NotFound(
        f"There is no document {reference}: give a doc_id, or a path as `noesis doc list` shows it."
    )
