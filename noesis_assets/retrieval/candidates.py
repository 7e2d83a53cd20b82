"""Gathering the rows that a search ranks, all from one version of a table."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from noesis_assets.chunking.terms import folded
from noesis_assets.resources.store.search_table import Vector
from noesis_assets.resources.store.sql import all_of
from noesis_assets.resources.store.table import Row
from noesis_assets.resources.store.version import Version
from noesis_assets.retrieval.exactness import Exactness, Literal, exactness_of
from noesis_assets.retrieval.query import Query

Scores = NDArray[np.float64]

_EXACT_ROWS = 20
_THREADS = ThreadPoolExecutor(8)


@dataclass
class Candidates:
    rows: list[Row]
    texts: list[str]  # in lower case
    vectors: Vector  # of length 1, or 0 where there is none
    similarity: Scores  # NaN where it is not known
    keyword: Scores  # 0 for a row that is not among the best by keyword
    exactness: Exactness
    summary_similarity: dict[str, float]  # by doc_id, for the documents whose summaries are nearest
    depth: int  # how many each side was asked for


class Gathering:
    """Making one starts the keyword queries, which then run while the query is being embedded."""

    def __init__(self, version: Version, query: Query | None, depth: int, where: str | None) -> None:
        self._version, self._depth, self._where = version, depth, where
        self._literals = query.literals if query else []
        self._matching: Future[pa.Table] | None = None
        if query:
            self._matching = _THREADS.submit(version.matching, query.keywords, depth, where)
        self._exact = _THREADS.submit(self._holding, self._literals, where)

    def finish(
        self, columns: list[str], vector: Vector | None, summaries: Version | None = None
    ) -> Candidates:
        version, depth, where = self._version, self._depth, self._where
        summarized = None
        if (
            vector is not None
            and summaries
            and summaries.model
            and version.model
            and summaries.model.name == version.model.name
        ):
            summarized = _THREADS.submit(summaries.nearest, vector, depth, where, ["doc_id"])
        ids = set() if vector is None else set(version.nearest(vector, depth, where)["_rowid"].to_pylist())
        keyword = _by(self._matching.result(), "_rowid", "_score") if self._matching else {}
        ids.update(keyword, exact := self._exact.result())
        found = self._taken(ids, columns, vector, keyword)
        # The index knows no punctuation, so `max retries` may have crowded out `--max-retries`.
        if len(exact) == _EXACT_ROWS and (lost := found.exactness.unmatched):
            holding = " OR ".join(literal.condition(version.column) for literal in lost)
            found = self._taken(
                ids.union(self._holding(lost, all_of(where, holding))), columns, vector, keyword
            )
        nearest = _by(summarized.result(), "doc_id", "_distance") if summarized else {}
        found.summary_similarity = {doc_id: 1 - distance for doc_id, distance in nearest.items()}
        return found

    def _holding(self, literals: list[Literal], where: str | None) -> list[int]:
        if not literals:
            return []
        names = [term for literal in literals for term in literal.name_terms]
        found = self._version.holding([literal.text for literal in literals], names, _EXACT_ROWS, where)
        return list(found["_rowid"].to_pylist())

    def _taken(
        self, ids: set[int], columns: list[str], vector: Vector | None, keyword: dict[int, float]
    ) -> Candidates:
        taken = (
            self._version.take(sorted(ids), [*columns, *["vector"] * (vector is not None)]) if ids else None
        )
        rows = taken.select([*columns, "_rowid"]).to_pylist() if taken else []
        vectors = np.zeros((len(rows), 1 if vector is None else len(vector)), dtype=np.float32)
        similarity = np.full(len(rows), np.nan)
        if taken and vector is not None:
            column = taken["vector"].combine_chunks()
            known = column.is_valid().to_numpy(zero_copy_only=False)
            vectors[known] = _unit(column.flatten().to_numpy(zero_copy_only=False).reshape(-1, len(vector)))
            similarity[known] = vectors[known] @ _unit(vector)  # the index only estimates it
        texts = [folded(row["text"]).lower() for row in rows]
        scores = np.array([keyword.get(row["_rowid"], 0) for row in rows], dtype=np.float64)
        return Candidates(
            rows,
            texts,
            vectors,
            similarity,
            scores,
            exactness_of(self._literals, rows, texts),
            {},
            self._depth,
        )


def _by(found: pa.Table, key: str, score: str) -> dict[Any, float]:
    """Of several rows with one key, the first counts."""
    return dict(zip(reversed(found[key].to_pylist()), reversed(found[score].to_pylist()), strict=True))


def _unit(vectors: Vector) -> Vector:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
