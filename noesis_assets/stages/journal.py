"""The record of what was recomputed, why, and at what cost."""

import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple, Self

from noesis_assets.domain.spending import Spend

if TYPE_CHECKING:
    from noesis_assets.resources.store.store import Store

TEXT, PASSAGES, VECTORS, GRAPH = "text", "passages", "vectors", "graph"
_MOST_ENTRIES = 20_000
_MOST_SECONDS = 10  # what a kill can lose


class Entry(NamedTuple):
    item: str
    kind: str
    doc_id: str
    path: str
    cause: str
    after: str = ""  # the item whose change led to this one
    name: str = ""
    cost: Spend = Spend()


def part_of(owner: str, kind: str) -> str:
    """The item for a document's text, passages, vectors or graph, or for a summary's vector."""
    return f"{owner}/{kind}"


class Journal:
    def __init__(self, store: Store, source: str) -> None:
        self._table = store.journal
        self._source = source
        self._rows: list[dict[str, object]] = []
        self._flushed = time.monotonic()
        self.paths: set[str] = set()  # those that were noted

    def note(self, entry: Entry) -> None:
        row = entry._asdict() | vars(entry.cost) | {"source": self._source, "time": datetime.now(UTC)}
        self._rows.append(row)
        self.paths.add(entry.path)
        if len(self._rows) >= _MOST_ENTRIES or time.monotonic() - self._flushed > _MOST_SECONDS:
            self.flush()

    def note_part(self, doc_id: str, path: str, kind: str, cause: str, after: str | None = None) -> None:
        """`after` is the part of the same document whose change led to this one; empty for the file."""
        origin = "" if after is None else part_of(doc_id, after) if after else doc_id
        self.note(Entry(part_of(doc_id, kind), kind, doc_id, path, cause, origin))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.flush()

    def flush(self) -> None:
        rows, self._rows, self._flushed = self._rows, [], time.monotonic()
        self._table.append(rows)
