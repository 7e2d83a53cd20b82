"""One version of a searched table, and the queries that a search makes of it."""

from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa
from lancedb.query import BooleanQuery, MatchQuery, Occur, PhraseQuery

from noesis_assets.resources.store.search_table import SearchTable, Vector, model_of
from noesis_assets.resources.store.table import Table

_PROBES = 32  # partitions of the vector index, and at least an eighth of them
_ROWS_PER_PROBE = 8192


class Version:
    """Rows are found by their ids within this version, and then taken in one read."""

    def __init__(self, table: Table) -> None:
        assert isinstance(table, SearchTable)
        self._lance = table.pinned()
        self.column = table.keyword_column
        self.model = model_of(self._lance)
        self.rows = int(self._lance.count_rows())

    def nearest(self, vector: Vector, limit: int, where: str | None, columns: Sequence[str] = ()) -> pa.Table:
        # What passes a filter may lie in any partition.
        probes = max(_PROBES, self.rows // (_ROWS_PER_PROBE // 8 if where else _ROWS_PER_PROBE))
        query = (
            self._lance.search(vector, vector_column_name="vector").distance_type("cosine").nprobes(probes)
        )
        return _run(query, [*columns, "_distance"], limit, where)

    def matching(self, words: str, limit: int, where: str | None) -> pa.Table:
        return _run(self._lance.search(MatchQuery(words, self.column)), ["_score"], limit, where)

    def holding(
        self, phrases: Collection[str], names: Collection[str], limit: int, where: str | None
    ) -> pa.Table:
        """The rows with any of the phrases, after those with any of the words `names`."""
        parts = [PhraseQuery(phrase, self.column) for phrase in phrases]
        parts.append(MatchQuery(" ".join(names), self.column, boost=100))
        query = BooleanQuery([(Occur.SHOULD, part) for part in parts])
        return _run(self._lance.search(query), ["_score"], limit, where)

    def take(self, row_ids: Collection[int], columns: Sequence[str]) -> pa.Table:
        return self._lance.take_row_ids(list(row_ids)).select(list(columns)).with_row_id().to_arrow()


def _run(query: Any, columns: list[str], limit: int, where: str | None) -> pa.Table:
    query = query.select(columns).with_row_id(True).limit(limit)
    return (query.where(where, prefilter=True) if where else query).to_arrow()
