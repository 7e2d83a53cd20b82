"""Documents that have left their source. Their ids and tags wait for them for the retention period."""

from collections.abc import Collection
from datetime import UTC, datetime

from noesis_assets.domain.batching import batches
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.stages.identity import Known
from noesis_assets.stages.likeness import sketch


def departed_from(store: Store, source: str, present: Collection[str]) -> list[Known]:
    """The latest first. After a crash, a document that is `present` in the manifest may be listed too."""
    here = equals("source", source)
    rows = sorted(
        store.departed.rows([*Known._fields, "deleted_at"], here), key=lambda row: row["deleted_at"]
    )
    # A document whose manifest row was lost keeps its id as well.
    rows += store.documents.rows(Known._fields, here)
    known = {row["doc_id"]: Known(row["doc_id"], row["path"], row["content_hash"]) for row in rows}
    return [entry for doc_id, entry in reversed(known.items()) if doc_id not in present]


def sketches_of(store: Store, doc_ids: Collection[str]) -> dict[str, bytes]:
    sketches = {row["doc_id"]: row["sketch"] for row in store.departed.get(doc_ids, ["doc_id", "sketch"])}
    sizes = store.documents.get(doc_ids, ["doc_id", "chars"])
    for part in batches(sizes, 2000, lambda row: row["chars"] or 0, 20e6):
        rows = store.documents.rows(["doc_id", "text"], one_of("doc_id", (row["doc_id"] for row in part)))
        sketches |= {row["doc_id"]: sketch(row["text"] or "") for row in rows}
    return sketches


def see_off(store: Store, source: str, leaving: list[Known]) -> None:
    """Call this before the manifest loses them."""
    sketches = sketches_of(store, [known.doc_id for known in leaving])
    common = {"source": source, "deleted_at": datetime.now(UTC)}
    store.departed.upsert(
        [known._asdict() | common | {"sketch": sketches.get(known.doc_id, b"")} for known in leaving]
    )
