"""Keyword, vector and hybrid search over the chunks or the summaries."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from noesis_assets.domain.errors import ModelError, UsageError
from noesis_assets.resources.store.search_table import Vector
from noesis_assets.resources.store.sql import all_of, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row, Table
from noesis_assets.resources.store.version import Version
from noesis_assets.retrieval import ranking
from noesis_assets.retrieval.candidates import Gathering
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.hits import MOST_HITS, Hit, Kind, Method, Results, heading_of
from noesis_assets.retrieval.query import Query
from noesis_assets.retrieval.reranking import reranked
from noesis_assets.retrieval.variety import set_repeats_aside
from noesis_assets.stages.commits import commits_of, indexed_commits
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.nodes import FOLDER, TREE_LEVELS

_SHARED = ["doc_id", "source", "path", "text", "start_line", "end_line", "fingerprint"]
_COLUMNS = {
    "chunk": ["chunk_id", *_SHARED, "page", "heading"],
    "summary": ["summary_id", *_SHARED, "kind", "name", "writer", "stale"],
}
_HIT_FIELDS = [*_SHARED[:-1], "score", "similarity", "chunk_id", "page", "writer", "stale"]
_DEPTH = 40  # candidates from each side, at the least
_ROUNDS = 3
_NO_FILTERS = Filters()


def search(
    workspace: Workspace,
    query: str,
    k: int = 10,
    by: Method = "hybrid",
    filters: Filters = _NO_FILTERS,
    kind: Kind = "chunk",
) -> Results:
    """Hybrid search falls back on keywords when the model cannot embed the query, and says so."""
    asked = Query(query)
    if k not in range(1, MOST_HITS + 1) or by not in ("hybrid", "keyword", "vector") or kind not in _COLUMNS:
        raise UsageError(
            f"k is from 1 to {MOST_HITS:,}; by is hybrid, keyword or vector; kind is chunk or summary."
        )
    if not workspace.layout.exists() or not workspace.store.chunks.remembered(Version).rows:
        return Results(notice="The index is empty: run `noesis sync FOLDER`.")
    store = workspace.store
    table = store.chunks if kind == "chunk" else store.summaries
    if not table.remembered(Version).rows:
        return Results(
            notice="There are no summaries: see that summaries.enabled is true, and run `noesis sync`."
        )
    where = filters.where(workspace)
    rows, notice = table.read(
        lambda _: _Search(workspace, table.remembered(Version), asked, by, kind).run(k, where)
    )
    if where and not rows and not table.count(where):
        notice = "No document passes the filters. A path is relative to its source."
    return Results(_as_hits(store, rows, kind), notice)


def top_summaries(workspace: Workspace, filters: Filters, k: int) -> list[Hit]:
    """Those of the sources, and of what is nearest to their roots."""
    summaries, where = (
        workspace.store.summaries,
        all_of(filters.where(workspace), one_of("kind", TREE_LEVELS)),
    )
    rows = summaries.rows(["summary_id", "path", "kind"], where)
    rows.sort(key=lambda row: (bool(row["path"]), row["path"].count("/"), row["kind"] != FOLDER, row["path"]))
    order = [row["summary_id"] for row in rows[:k]]
    found = sorted(summaries.get(order, _COLUMNS["summary"]), key=lambda row: order.index(row["summary_id"]))
    return _as_hits(workspace.store, [row | {"score": 0.0, "exactness": 0} for row in found], "summary")


def _as_hits(store: Store, rows: list[Row], kind: Kind) -> list[Hit]:
    tags = store.labels.remembered(_tags)
    return [
        Hit(
            kind,
            **{name: row[name] for name in _HIT_FIELDS if name in row},
            tags=tags.get(row["doc_id"], ()),
            commit=commit,
            heading=heading_of(row),
            level=row.get("kind"),
            exact=row["exactness"] > 0,
        )
        for row, commit in zip(rows, commits_of(store, rows), strict=True)
    ]


def _tags(labels: Table) -> dict[str, tuple[str, ...]]:
    return {row["doc_id"]: tuple(row["tags"] or ()) for row in labels.rows(["doc_id", "tags"])}


class _Search:
    """The model and all rankings come from one version, so no update can come between them."""

    def __init__(self, workspace: Workspace, version: Version, query: Query, by: Method, kind: Kind) -> None:
        self._workspace, self._version, self._query, self._by, self._kind = (
            workspace,
            version,
            query,
            by,
            kind,
        )
        self._notice = ""

    def run(self, k: int, where: str | None) -> tuple[list[Row], str]:
        rerank = self._workspace.settings.rerank
        wanted = max(k, rerank.candidates) if rerank.model and self._by == "hybrid" else k
        kept: list[Row] = []
        repeats: list[Row] = []
        for _ in range(_ROUNDS):  # the candidates themselves may be little but repeats
            ranked = self._ranked(max(_DEPTH, 2 * wanted), where)
            new, again = set_repeats_aside(ranked, wanted - len(kept), max(k // 3, 1))
            kept, repeats = kept + new, repeats + again
            if len(kept) == wanted or len(ranked) < _DEPTH or not again:
                break
            where = all_of(where, f"NOT {one_of('doc_id', {row['doc_id'] for row in ranked})}")
        if rerank.model and self._by == "hybrid" and kept:
            try:
                kept = reranked(self._workspace, self._query, kept)
            except ModelError as error:
                self._notice = f"{self._notice} The hits were not reranked. {error}".strip()
        rows = [*kept, *repeats][:k]
        for above, row in pairwise(rows):
            row["score"] = min(row["score"], above["score"])
        return rows, self._notice

    def _ranked(self, depth: int, where: str | None) -> list[Row]:
        by, query, store = self._by, self._query, self._workspace.store
        gathering = Gathering(self._version, None if by == "vector" else query, depth, where)
        summaries = store.summaries.remembered(Version) if (by, self._kind) == ("hybrid", "chunk") else None
        # Each column is a read in each fragment, and only a commit's label needs this one.
        columns = [name for name in _COLUMNS[self._kind] if name != "fingerprint" or indexed_commits(store)]
        found = gathering.finish(columns, self._vector, summaries)
        if not found.rows:
            return []
        if by == "hybrid":
            scores = ranking.hybrid_scores(found, query, ranking.WEIGHTS)
        else:
            scores = found.similarity if by == "vector" else found.keyword
        exactness = found.exactness.rank
        scores = scores + exactness * (np.ptp(scores) + 1)
        for row, score, similarity, exact in zip(
            found.rows, scores.tolist(), found.similarity.tolist(), exactness.tolist(), strict=True
        ):
            row.update(
                score=score, similarity=None if math.isnan(similarity) else similarity, exactness=exact
            )
        return sorted(
            found.rows, key=lambda row: (-row["score"], row["source"], row["path"], row["start_line"] or 0)
        )

    @cached_property
    def _vector(self) -> Vector | None:
        try:
            return None if self._by == "keyword" else self._embed()
        except ModelError as error:
            if self._by == "vector":
                raise
            self._notice = f"Searched by keywords only. {error}"
            return None

    def _embed(self) -> Vector:
        if (model := self._version.model) is None:
            raise ModelError("The index has no vectors yet.")
        vector: Vector = (
            self._workspace.embedder(model.name, patient=False).embed([self._query.text]).vectors[0]
        )
        if len(vector) != model.width:
            raise ModelError(f"{model.name} now gives vectors of width {len(vector)}, not {model.width}.")
        return vector
