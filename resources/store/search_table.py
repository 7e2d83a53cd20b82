"""The tables that are searched, each with a keyword index and the model that its vectors came from."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.index import FTS, IvfSq
from numpy.typing import NDArray

from noesis_assets.config.settings import recordable
from noesis_assets.domain.states import Mode
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.table import Row, Table
from noesis_assets.resources.store.tended import FULL_FRAGMENT, LARGE

Vector = NDArray[np.float32]
VectorBatch = tuple[Sequence[str], Sequence[Vector]]  # row ids and their vectors

_PLACE = ("start_line", "end_line", "page", "fingerprint")
_VECTORS = "vectors_trained_on_"
_INCOMING, _RETIRED = "incoming", "retired"
# ICU finds the words in Chinese and Japanese. "IT" and "will" are words too, and so is a SHA-512.
_KEYWORDS = FTS(
    base_tokenizer="icu/split", remove_stop_words=False, stem=True, with_position=True, max_token_length=130
)

# Comparing the query with this many vectors takes some 10 ms. Past that, an index pays.
INDEXED_FROM = 5000
_ROWS_PER_PARTITION = 1024
# Each refresh adds a segment to the vector index. A search probes them all, and LanceDB never merges them.
_MOST_SEGMENTS = 2
_REWRITTEN_SHARE = 1 / 32  # of the rows; training anew is quicker than rewriting more


class ModelRecord(NamedTuple):
    name: str
    width: int
    api_base: str = ""

    @property
    def metadata(self) -> dict[str, str]:
        return {"noesis:model": self.name, "noesis:api_base": recordable(self.api_base)}


def model_of(lance: Any) -> ModelRecord | None:
    field = lance.schema.field("vector")
    notes = {key.decode(): value.decode() for key, value in (field.metadata or {}).items()}
    if "noesis:model" not in notes:
        return None
    return ModelRecord(notes["noesis:model"], field.type.list_size, notes.get("noesis:api_base", ""))


def _as_column(vectors: Sequence[Vector]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(np.concatenate(vectors), len(vectors[0]))


class SearchTable(Table):
    wants_vector: str  # a filter
    keyword_column: str
    slot: str  # the column by which a new row takes an old one's place

    @property
    def lacks_vector(self) -> str:
        return f"({self.wants_vector}) AND vector IS NULL"

    def model(self) -> ModelRecord | None:
        """None until the first vectors are published."""
        return self.read(model_of)

    def has_vectors(self) -> bool:
        return bool(self.read(lambda lance: lance.search().where("vector IS NOT NULL").limit(1).to_list()))

    def set_vectors(self, batch: VectorBatch, column: str = "vector") -> None:
        """A row that has gone meanwhile is passed over. An id always stands for the same text."""
        ids, vectors = batch
        if ids:
            with self.commit() as lance:
                data = pa.table({self.key: ids, column: _as_column(vectors)})
                lance.merge_insert(self.key).when_matched_update_all().execute(data)

    def replace(self, where: str, rows: list[Row], vectors: Sequence[Vector] | None = None) -> None:
        """A row whose id was there keeps its vector, unless `vectors` are given."""
        with self._lock():
            old = self.arrow(list({self.key, self.slot, "source", "vector"}), where)
            if not (rows and len(old)):
                self.delete(where)
                if vectors is None or not rows:
                    return self.append(rows)
            data = self._to_arrow(rows)
            kept = old["vector"].take(pc.index_in(data[self.key], old[self.key].combine_chunks()))
            data = data.append_column("vector", kept if vectors is None else _as_column(vectors))
            gone = old.filter(pc.invert(pc.is_in(old[self.slot], data[self.slot].combine_chunks())))
            if not len(gone):
                return self._merge(data, self.slot)
            if self.count() < LARGE:
                return self._merge(data, self.slot, where)
            return self._merge_and_drop(data, gone)

    def _merge_and_drop(self, data: pa.Table, gone: pa.Table) -> None:
        self._merge(data, self.slot)
        self.delete(one_of(self.slot, gone[self.slot].to_pylist()))

    def switch_model(self, model: ModelRecord, vectors: Iterable[VectorBatch]) -> None:
        """Fills a second column, then swaps it with `vector`, model and all, in one commit."""
        field = pa.field(_INCOMING, pa.list_(pa.float32(), model.width), metadata=model.metadata)
        with self._lock():
            self.drop_spare_columns()
            with self.commit() as lance:
                lance.add_columns(field)
            for batch in vectors:
                self.set_vectors(batch, _INCOMING)
            self._drop_vector_indexes()
            with self.commit() as lance:
                lance.alter_columns(
                    {"path": "vector", "rename": _RETIRED}, {"path": _INCOMING, "rename": "vector"}
                )
            self.drop_spare_columns()

    def note_endpoint(self, model: ModelRecord) -> None:
        with self._lock():
            stored = self.model()
            if stored and stored.name == model.name and stored.metadata != model.metadata:
                with self.commit() as lance:
                    lance.update_field_metadata({"path": "vector", "metadata": model.metadata})

    def drop_spare_columns(self) -> None:
        """Removes what an interrupted switch left."""
        with self._lock():
            if spare := {_INCOMING, _RETIRED} & set(self.read(lambda lance: lance.schema.names)):
                with self.commit() as lance:
                    lance.drop_columns(list(spare))

    def unindexed(self) -> int | None:
        """How many rows a keyword search has to scan, or None if there is no keyword index."""
        stats = self.read(lambda lance: lance.index_stats("keywords"))
        return None if stats is None else int(stats.num_unindexed_rows)

    def unindexed_vectors(self) -> int:
        return sum(int(stats.num_unindexed_rows) for stats in self._vector_stats())

    def build_keyword_index(self) -> None:
        with self.commit() as lance:
            lance.create_index(self.keyword_column, config=_KEYWORDS, replace=True, name="keywords")

    def compact(self) -> None:
        """The rows of earlier refreshes are rewritten first, so that one segment replaces theirs."""
        with self._lock():
            if self.vector_segments() >= _MOST_SEGMENTS and self.unindexed_vectors():
                recent, _ = self._in_fragments_under(FULL_FRAGMENT)
                if 0 < len(recent) <= _REWRITTEN_SHARE * self.count():
                    self._rewrite(recent)
            super().compact()

    def vector_segments(self) -> int:
        return sum(int(stats.num_indices) for stats in self._vector_stats())

    def vector_index_is_in_pieces(self) -> bool:
        return self.vector_segments() > _MOST_SEGMENTS

    def vector_index_is_due(self) -> bool:
        """Upkeep adds new rows to an index, which is trained anew for four times as many."""
        trained_on = max((int(name.removeprefix(_VECTORS)) for name in self._vector_indexes()), default=0)
        due_at = max(INDEXED_FROM, 4 * trained_on)
        return self.count() >= due_at and self.count("vector IS NOT NULL") >= due_at  # the first is free

    def build_vector_index(self) -> None:
        """Searches go on with the old one meanwhile."""
        with self._lock():
            rows = self.count("vector IS NOT NULL")
            name = f"{_VECTORS}{rows}" if rows >= INDEXED_FROM else None
            if name:
                config = IvfSq("cosine", rows // _ROWS_PER_PARTITION, max_iterations=10, sample_rate=64)
                with self.commit() as lance:
                    lance.create_index("vector", config=config, name=name, replace=True)
            self._drop_vector_indexes(but=name)

    def _vector_indexes(self) -> list[str]:
        return [name for name in self._index_names() if name.startswith(_VECTORS)]

    def _vector_stats(self) -> list[Any]:
        return self.read(lambda lance: [lance.index_stats(name) for name in self._vector_indexes()])

    def _drop_vector_indexes(self, but: str | None = None) -> None:
        for name in set(self._vector_indexes()) - {but}:
            with self.commit() as lance:
                lance.drop_index(name)

    def scrub(self) -> None:
        # An index keeps the words and vectors of deleted rows until it is built anew.
        with self._lock():
            self.drop_spare_columns()
            self.build_keyword_index()
            self.build_vector_index()
            super().scrub()


class ChunkTable(SearchTable):
    wants_vector = equals("mode", Mode.RAG)
    keyword_column = "terms"
    slot = "chunk_id"

    def replace(self, where: str, rows: list[Row], vectors: Sequence[Vector] | None = None) -> None:
        """In a huge document, the passages that only moved stay in the indexes, and get their lines last."""
        if vectors is not None or len(rows) < LARGE:
            return super().replace(where, rows, vectors)
        content = [name for name in rows[0] if name not in _PLACE]
        with self._lock():
            stored = self.arrow(content, where).to_pydict()
            same, old = itemgetter(*content), set(zip(*stored.values(), strict=True))
            # The first commit has at least one row, so that its fingerprint shows the work as unfinished.
            moved = [row for row in rows[1:] if same(row) in old]
            staying = {row[self.key] for row in moved}
            changing = one_of(self.key, set(stored[self.key]) - staying)
            super().replace(changing, [row for row in rows if row[self.key] not in staying])
            return self.upsert([{name: row[name] for name in (self.key, *_PLACE)} for row in moved])

    def _merge_and_drop(self, data: pa.Table, gone: pa.Table) -> None:
        """No commit may show old passages beside new ones, and a merge that also deletes scans the table.

        So the merge empties the old rows. They then belong to no document and no search finds them; if a
        kill leaves them, the next sync deletes them as orphans.
        """
        empty = dict.fromkeys(("doc_id", "path", "text", "terms", "heading", "mode", "fingerprint"), "")
        rows = [row | empty for row in gone.select([self.key, "source"]).to_pylist()]
        super()._merge_and_drop(pa.concat_tables([data, pa.Table.from_pylist(rows, data.schema)]), gone)


class SummaryTable(SearchTable):
    keyword_column = "text"
    slot = "node_id"
    wants_vector = "(NOT stale OR vector IS NOT NULL)"  # none is bought for a text that is to be replaced
