"""Tags, category and type: what users say about a document. They follow its id, and outlast its row."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Self

from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row


class Labels(NamedTuple):
    tags: tuple[str, ...] = ()
    category: str = ""
    doc_type: str = ""

    @classmethod
    def from_row(cls, row: Row) -> Self:
        return cls(tuple(row["tags"] or ()), row["category"] or "", row["doc_type"] or "")


NO_LABELS = Labels()


def label_rows(store: Store, doc_ids: Collection[str] | None = None) -> dict[str, Row]:
    """Of these documents, or of all. One that was never labelled is missing. A row may also hold a mode."""
    rows = store.labels.rows() if doc_ids is None else store.labels.get(doc_ids)
    return {row["doc_id"]: row for row in rows}


def labels_of(store: Store, doc_ids: Collection[str] | None = None) -> dict[str, Labels]:
    return {doc_id: Labels.from_row(row) for doc_id, row in label_rows(store, doc_ids).items()}


def relabel(store: Store, doc_id: str, change: Callable[[Labels], Labels]) -> Labels:
    """The `documents` table only mirrors the labels: if the second write is lost, the next sync redoes it."""
    with store.writing():
        labels = change(labels_of(store, [doc_id]).get(doc_id, NO_LABELS))
        row = {"doc_id": doc_id, **labels._asdict()}
        store.labels.upsert([row])
        if store.documents.count(equals("doc_id", doc_id)):
            store.documents.upsert([row])
    return labels
