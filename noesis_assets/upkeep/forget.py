"""Erasing a document from every table, version and cache."""

from dataclasses import dataclass

from noesis_assets.domain.paths import is_url
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.retrieval.catalog import locate
from noesis_assets.stages.forgotten import forgotten_row
from noesis_assets.stages.identity import ANONYMOUS, Known
from noesis_assets.stages.pipeline import source_at_rest
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.reads import ANALYSIS
from noesis_assets.upkeep.blanking import blank_summaries
from noesis_assets.upkeep.expiry import keys_in_use
from noesis_assets.upkeep.tidy import scrub


@dataclass(frozen=True)
class Forgetting:
    doc_id: str
    source: str
    path: str
    copies: list[str]  # other documents with the same bytes, which stay


def forget(workspace: Workspace, reference: str) -> Forgetting:
    """Also takes a deleted document. If it is interrupted, running it again finishes the job."""
    store = workspace.store
    holders = [store.manifest, store.documents, store.departed, store.forgotten]
    found = locate(reference, holders)
    doc_id, source, path = found["doc_id"], found["source"], found["path"]
    if is_url(path):
        from noesis_assets.web.reviews import Reviews

        Reviews(workspace).erase({path})
    with source_at_rest(store, source), store.writing():
        at_path = f"{equals('source', source)} AND {equals('path', path)}"
        # Earlier documents at the path count as earlier versions, unless a later one lives there now.
        has_successor = bool(store.manifest.values("doc_id", at_path) - {doc_id})
        same = equals("doc_id", doc_id) + ("" if has_successor else f" OR ({at_path})")
        versions = {Known(**row) for table in holders for row in table.rows(Known._fields, same)}
        rows = (
            forgotten_row(k.doc_id, source, "" if has_successor else k.path, k.content_hash) for k in versions
        )
        store.forgotten.upsert(list(rows))
        ids = one_of("doc_id", {known.doc_id for known in versions})
        before = keys_in_use(workspace)
        _erase_from_graph_and_summaries(store, source, {known.doc_id for known in versions})
        for table in (store.manifest, store.documents, store.chunks, store.labels, store.departed):
            table.delete(ids)
        store.pages.delete_keys([] if has_successor else [path])
        store.pages.drop_unused_files()
        others = store.manifest.values("doc_id") | store.departed.values("doc_id")
        for cache, in_use in keys_in_use(workspace).items():
            ownerless = cache.values("key", one_of("doc_id", cache.values("doc_id") - others))
            cache.delete_keys((ownerless | before[cache]) - in_use)
        scrub(store)
    hashes = {known.content_hash for known in versions} - ANONYMOUS
    copies = store.manifest.rows(["source", "path"], one_of("content_hash", hashes))
    return Forgetting(doc_id, source, path, sorted(f"{row['source']}:{row['path']}" for row in copies))


def _erase_from_graph_and_summaries(store: Store, source: str, doc_ids: set[str]) -> None:
    here, ids = equals("source", source), one_of("doc_id", doc_ids)
    # The cause of another summary may name one of its symbols.
    store.journal.delete(f"{ids} OR ({here} AND (kind = '{ANALYSIS}' OR ends_with(kind, ' summary')))")
    blank_summaries(store, source, doc_ids)
    symbols = store.symbols.values("symbol_id", ids)
    store.edges.delete(f"{one_of('from_id', symbols)} OR {one_of('to_id', symbols)}")
    if symbols:  # so that all is linked again, even if the file is let back in first
        store.symbols.update(f"{here} AND fingerprint != ''", fingerprint="")
    for table in (store.summaries, store.analyses, store.symbols):
        table.delete(ids)


def allow_again(workspace: Workspace, reference: str) -> Forgetting:
    """Lets the next sync index a forgotten file, as a new document."""
    forgotten = workspace.store.forgotten
    found = locate(reference, [forgotten])
    ids = forgotten.values(
        "doc_id", f"{equals('source', found['source'])} AND {equals('path', found['path'])}"
    )
    forgotten.delete(one_of("doc_id", ids))
    return Forgetting(found["doc_id"], found["source"], found["path"], [])
