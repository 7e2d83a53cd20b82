"""Dropping what has not been used for the retention period."""

from collections import Counter
from datetime import timedelta

from noesis_assets.resources.store.caches import Cache, vector_key
from noesis_assets.resources.store.places import write
from noesis_assets.resources.store.sql import older_than
from noesis_assets.stages.summary_plan import replies_in
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.records import erase_expired


def keys_in_use(workspace: Workspace) -> dict[Cache, set[str]]:
    """Vectors of a table's model count, and those of the model that is to replace it."""
    store = workspace.store
    vectors: set[str] = set()
    for table in store.searched:
        recorded = table.model()
        models = filter(None, {recorded.name if recorded else None, workspace.chosen_model})
        hashes = table.values("text_hash")
        vectors.update(vector_key(model, text_hash) for model in models for text_hash in hashes)
    written = (row for table in (store.summaries, store.analyses) for row in table.rows(["replies"]))
    return {
        store.conversions: store.documents.values("fingerprint"),
        store.vectors: vectors,
        store.replies: set(replies_in(written)),
    }


def expire(workspace: Workspace) -> Counter[str]:
    """Returns how many rows went, by table."""
    store, retention = workspace.store, timedelta(days=workspace.settings.retention_days)
    with store.writing():
        expired = Counter(
            {cache.name: cache.sweep(keys, retention) for cache, keys in keys_in_use(workspace).items()}
        )
        overdue = older_than("deleted_at", retention)
        expired["departed"] = store.departed.count(overdue)
        store.departed.delete(overdue)
        store.journal.delete(older_than("time", retention))
        known = set().union(
            *(table.values("doc_id") for table in (store.manifest, store.documents, store.departed))
        )
        store.labels.delete_keys(store.labels.values("doc_id") - known)
        store.pages.delete(older_than("gone_since", retention))
        store.pages.drop_unused_files()
        erase_expired(workspace.layout)
        write(workspace.layout.sweep_mark, "")
    return expired
