"""Keyword, vector and hybrid search over the chunks or the summaries."""

from functools import partial
from typing import Any

from lancedb.query import MatchQuery

from noesis_assets.domain.errors import ModelError, UsageError
from noesis_assets.resources.store.search_table import ModelRecord, Vector, model_of
from noesis_assets.resources.store.table import Row
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.hits import Hit, Kind, Method, Results
from noesis_assets.retrieval.keywords import keywords_of
from noesis_assets.stages.commits import commits_of
from noesis_assets.stages.labels import NO_LABELS, labels_of
from noesis_assets.stages.workspace import Workspace

_SHARED = ["doc_id", "source", "path", "text", "start_line", "end_line", "fingerprint"]
_COLUMNS = {
    "chunk": ["chunk_id", *_SHARED, "page", "heading"],
    "summary": ["summary_id", *_SHARED, "kind", "name", "writer", "stale"],
}
_CANDIDATES = 50  # from each side, at the least, before they are fused
_VECTOR_WEIGHT = 0.6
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
    query = query.encode(errors="replace").decode().strip()
    if not query:
        raise UsageError("The query is empty.")
    if not workspace.layout.exists() or not workspace.store.chunks.count():
        return Results(notice="The index is empty: run `noesis sync FOLDER`.")
    store = workspace.store
    if kind == "summary" and not store.summaries.count():
        return Results(
            notice="There are no summaries: see that summaries.enabled is true, and run `noesis sync`."
        )
    run = partial(_search_version, workspace, query, k, by, filters.where(workspace), _COLUMNS[kind])
    scored, notice = (store.chunks if kind == "chunk" else store.summaries).read_one_version(run)
    rows = [row for row, _ in scored]
    labels = labels_of(store, {row["doc_id"] for row in rows})
    hits = [
        Hit(
            kind,
            **{name: row[name] for name in ("doc_id", "source", "path", "text", "start_line", "end_line")},
            **{name: row[name] for name in ("chunk_id", "page", "writer", "stale") if name in row},
            score=score,
            tags=labels.get(row["doc_id"], NO_LABELS).tags,
            commit=commit,
            heading=row.get("heading", row.get("name")) or "",
            level=row.get("kind"),
        )
        for (row, score), commit in zip(scored, commits_of(store, rows), strict=True)
    ]
    return Results(hits, notice)


def _search_version(
    workspace: Workspace, query: str, k: int, by: Method, where: str | None, columns: list[str], table: Any
) -> tuple[list[tuple[Row, float]], str]:
    """The model and both rankings come from one version, so no update can come between them."""

    def ranked(builder: Any, score: str) -> list[Row]:
        builder = builder.select([*columns, score]).limit(max(k, _CANDIDATES) if by == "hybrid" else k)
        return list((builder.where(where, prefilter=True) if where else builder).to_list())

    by_vector, by_keyword, notice = [], [], ""
    if by != "keyword":
        try:
            vector = _embed_query(workspace, query, model_of(table))
        except ModelError as error:
            if by == "vector":
                raise
            notice = f"Searched by keywords only. {error}"
        else:
            nearest = table.search(vector, vector_column_name="vector").distance_type("cosine")
            by_vector = [(row, 1 - row["_distance"]) for row in ranked(nearest, "_distance")]
    if by != "vector":
        by_keyword = [
            (row, row["_score"])
            for row in ranked(table.search(MatchQuery(keywords_of(query), "text")), "_score")
        ]
    scored = _fuse(by_vector, by_keyword, columns[0]) if by == "hybrid" else by_vector or by_keyword
    scored.sort(key=lambda hit: (-hit[1], hit[0]["source"], hit[0]["path"], hit[0]["start_line"] or 0))
    return scored[:k], notice


def _embed_query(workspace: Workspace, query: str, model: ModelRecord | None) -> Vector:
    if model is None:
        raise ModelError("The index has no vectors yet.")
    vector: Vector = workspace.embedder(model.name, patient=False).embed([query]).vectors[0]
    if len(vector) != model.width:
        raise ModelError(f"{model.name} now gives vectors of width {len(vector)}, not {model.width}.")
    return vector


def _fuse(
    by_vector: list[tuple[Row, float]], by_keyword: list[tuple[Row, float]], key: str
) -> list[tuple[Row, float]]:
    """Adds the two scores, each scaled to its side's range. Unlike ranks, that keeps a clear lead clear."""
    fused: dict[str, tuple[Row, float]] = {}
    for side, weight in ((by_vector, _VECTOR_WEIGHT), (by_keyword, 1 - _VECTOR_WEIGHT)):
        best = max((score for _, score in side), default=0)
        # A chunk that is not among a side's candidates scores below them all; for keywords that may be 0.
        floor = min(score for _, score in side) if len(side) >= _CANDIDATES else 0
        for row, score in side:
            share = weight * ((score - floor) / (best - floor) if best > floor else 1)
            fused[row[key]] = row, share + fused.get(row[key], (row, 0))[1]
    return list(fused.values())
