"""The commit that a git source's manifest reflects. It labels hits, and never decides what is stale."""

from collections.abc import Iterator
from contextlib import contextmanager

from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row, Table
from noesis_assets.stages.chunks import content_mark
from noesis_assets.stages.survey import Survey


def indexed_commits(store: Store) -> dict[str, str]:
    """By source."""
    return store.commits.remembered(_by_source)


def _by_source(commits: Table) -> dict[str, str]:
    return {row["source"]: row["commit"] for row in commits.rows()}


def commits_of(store: Store, hits: list[Row]) -> list[str | None]:
    """For each chunk or summary, its source's commit, unless a sync has yet to bring it there."""
    if not (commits := indexed_commits(store)):
        return [None] * len(hits)
    ids = {hit["doc_id"] for hit in hits if hit["source"] in commits}
    columns = ["doc_id", "path", "content_hash"]
    listed = {tuple(row.values()) for row in store.manifest.get(ids, columns)}
    documents = store.documents.get(ids, [*columns, "text_hash", "mode"])
    marks = {row["doc_id"]: content_mark(row) for row in documents if tuple(map(row.get, columns)) in listed}

    def is_current(hit: Row) -> bool:
        if "chunk_id" in hit:
            return hit["doc_id"] in marks and hit.get("fingerprint", "").endswith(marks[hit["doc_id"]])
        return not hit["stale"] and (not hit["doc_id"] or hit["doc_id"] in marks)

    return [commits.get(hit["source"]) if is_current(hit) else None for hit in hits]


@contextmanager
def moving_to_commit(store: Store, survey: Survey, is_whole: bool) -> Iterator[None]:
    """Surrounds the manifest's write. In between, and so after a crash, the source has no commit."""
    name, listing = survey.source.name, survey.listing
    moves = "" not in listing.unreadable and indexed_commits(store).get(name, "") != listing.commit
    if moves:
        store.commits.delete(equals("source", name))
    yield
    if moves and listing.commit and is_whole and not listing.unreadable:
        store.commits.append([{"source": name, "commit": listing.commit}])
