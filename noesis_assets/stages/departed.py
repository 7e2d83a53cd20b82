"""Documents that have left their source. Their ids and tags wait for them for the retention period."""

from collections.abc import Collection
from datetime import UTC, datetime

import pyarrow.compute as pc

from noesis_assets.domain.batching import batches
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.stages.identity import Known
from noesis_assets.stages.likeness import sketch


def departed_from(store: Store, source: str) -> list[Known]:
    """The latest first. After a crash, the table may also list a document that is still in the manifest."""
    here = equals("source", source)
    present = store.manifest.arrow(["doc_id"], here)["doc_id"].combine_chunks()
    departed = store.departed.arrow([*Known._fields, "deleted_at"], here).sort_by("deleted_at")
    # A document whose manifest row was lost keeps its id as well.
    tables = departed, store.documents.arrow(Known._fields, here)
    absent = (table.filter(pc.invert(pc.is_in(table["doc_id"], present))) for table in tables)
    rows = (row for table in absent for row in table.select(Known._fields).to_pylist())
    return list(reversed({row["doc_id"]: Known(**row) for row in rows}.values()))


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
