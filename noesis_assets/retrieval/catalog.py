"""Finding and listing documents."""

from collections.abc import Sequence

from noesis_assets.domain.errors import UsageError
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.table import Row, Table
from noesis_assets.retrieval.filters import Filters
from noesis_assets.stages.workspace import Workspace

METADATA = [
    *("doc_id", "source", "path", "title", "format", "content_hash", "chars", "mode", "state", "problem"),
    *("tags", "category", "doc_type", "collection"),
]


def list_documents(workspace: Workspace, filters: Filters) -> list[Row]:
    """Their metadata, by source and path."""
    if not workspace.layout.exists():
        return []
    rows = workspace.store.documents.rows(METADATA, filters.where(workspace))
    return sorted(rows, key=lambda row: (row["source"], row["path"]))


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
        equals("path", reference.removeprefix("./")),
    )
    for table in tables:
        for where in readings:
            rows = table.rows(columns, where)
            places = sorted({f"{row['source']}:{row['path']}" for row in rows})
            if len(places) > 1 and where is not readings[0]:
                raise UsageError(f"{reference} could mean {' or '.join(places)}: name one of those.")
            if rows:
                return rows[0]
    raise UsageError(
        f"There is no document {reference}: give a doc_id, or a path as `noesis doc list` shows it."
    )
