"""The two embedding stages: a vector for every chunk and for every summary, a table's all from one model."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import pyarrow as pa

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import WrongModel
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.domain.states import State, states_before
from noesis_assets.resources.store.caches import vector_key
from noesis_assets.resources.store.readable import KEYS_PER_QUERY
from noesis_assets.resources.store.search_table import ModelRecord, SearchTable, Vector, VectorBatch
from noesis_assets.resources.store.sql import one_of, rows_of
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.chunks import ChunkPlan
from noesis_assets.stages.embedder_choice import api_base_of, model_to_write
from noesis_assets.stages.journal import Journal
from noesis_assets.stages.model_calls import ModelCalls
from noesis_assets.stages.workspace import Workspace

_LARGEST_PAGE = 32_768


def reconcile_embeddings(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    result = _Vectors(workspace, workspace.store.chunks).reconcile(source, options, journal)
    _activate(workspace, source, options.documents)
    return result


def reconcile_summary_embeddings(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    part = options.part
    own = part.documents | {""} if part and len(part.documents) <= KEYS_PER_QUERY else None  # "" for folders
    return _Vectors(workspace, workspace.store.summaries).reconcile(
        source, replace(options, documents=own), journal
    )


def model_being_replaced(table: SearchTable, model: str) -> str | None:
    """The other model whose vectors the table still serves, if there is one."""
    recorded = table.model()
    return recorded.name if recorded and recorded.name != model and table.has_vectors() else None


def stray_vectors(table: SearchTable) -> str:
    return f"NOT ({table.wants_vector}) AND vector IS NOT NULL"


def pages_of(table: SearchTable, where: str) -> Iterator[list[Row]]:
    """The ids and text hashes of the matching rows, a page at a time."""
    return paged(table.arrow([table.key, "text_hash"], where))


def paged(keys: pa.Table) -> Iterator[list[Row]]:
    """They grow, since each scans the keys of two tables and lets the requests run dry."""
    start = 0
    while page := keys.slice(start, min(max(KEYS_PER_QUERY, start), _LARGEST_PAGE)).to_pylist():
        yield page
        start += len(page)


def rows_to_embed(table: SearchTable, switching: bool, here: str) -> str:
    """A filter. For a new model, that is every row."""
    return f"{here} AND {table.wants_vector if switching else table.lacks_vector}"


class _Vectors:
    def __init__(self, workspace: Workspace, table: SearchTable) -> None:
        self.model = model_to_write(workspace)
        self._workspace = workspace
        self._store = workspace.store
        self._table = table

    def reconcile(self, source: Source, options: SyncOptions, journal: Journal) -> StageResult:
        """A new model's vectors gather in the cache, and the table switches once every source has them."""
        table, here = self._table, rows_of(source.name, options.documents)
        switching = model_being_replaced(table, self.model) is not None
        result = StageResult()
        result.counts.update(embedded_texts=0, embedded_tokens=0, reused=0, missing=0)
        calls = ModelCalls(self._workspace, table, self.model, result)
        if options.rehash and not switching:
            self._restore_from_cache(here)
        keys = table.arrow([table.key, "text_hash"], rows_to_embed(table, switching, here))
        if len(keys) > KEYS_PER_QUERY:
            table.keep_indexed()  # without an index, setting vectors reads all that there are
        with self._workspace.progress("Embedding", len(keys)) as advance:
            for page in paged(keys):
                batch = self._paired(page, calls.vectors_for(page, advance))
                result.counts["missing"] += len(page) - len(batch[0])
                self._publish(batch)
                calls.account_to(journal, switching)
        if switching and not result.counts["missing"]:
            self._switch_if_ready()
        if isinstance(calls.error, WrongModel):
            raise calls.error
        if calls.error:
            reason = f"{calls.error} {result.counts['missing']} {table.name} still lack their vectors."
            result.problems.append(Problem(source.name, "", reason, detail=calls.error.detail))
        elif result.counts["embedded_texts"] and (recorded := table.model()):
            table.note_endpoint(self._record(recorded.width))
        return result

    def _paired(self, rows: list[Row], vectors: dict[str, Vector]) -> VectorBatch:
        ready = [row for row in rows if row["text_hash"] in vectors]
        return [row[self._table.key] for row in ready], [vectors[row["text_hash"]] for row in ready]

    def _cached(self, where: str) -> Iterator[VectorBatch]:
        for page in pages_of(self._table, where):
            yield self._paired(page, self._store.vectors.find(self.model, {row["text_hash"] for row in page}))

    def _record(self, width: int) -> ModelRecord:
        return ModelRecord(self.model, width, api_base_of(self._workspace, self.model) or "")

    def _publish(self, batch: VectorBatch) -> None:
        with self._store.writing():
            if not batch[0] or model_being_replaced(self._table, self.model):
                return
            recorded = self._table.model()
            if recorded is None or recorded.name != self.model:
                self._table.switch_model(self._record(len(batch[1][0])), [])
            self._table.set_vectors(batch)

    def _switch_if_ready(self) -> None:
        table, cache = self._table, self._store.vectors
        with self._store.writing():
            needed, stored = table.values("text_hash", table.wants_vector), cache.values("key")
            is_ready = needed and all(vector_key(self.model, text_hash) in stored for text_hash in needed)
            if is_ready and model_being_replaced(table, self.model):
                (sample,) = cache.find(self.model, [needed.pop()]).values()
                table.switch_model(self._record(len(sample)), self._cached(table.wants_vector))

    def _restore_from_cache(self, here: str) -> None:
        with self._store.writing():
            self._table.update(f"{here} AND {stray_vectors(self._table)}", vector=None)
            for batch in self._cached(f"{here} AND vector IS NOT NULL"):
                self._table.set_vectors(batch)


def _activate(workspace: Workspace, source: Source, only: Collection[str] | None) -> None:
    """Marks the documents whose chunks and vectors are all there."""
    store, here = workspace.store, rows_of(source.name, only)
    underway = one_of("state", states_before(State.ACTIVE))
    with store.writing():
        if not (done := store.documents.values("doc_id", f"{here} AND {underway}")):
            return
        only = done if len(done) <= KEYS_PER_QUERY else None
        plan = ChunkPlan(workspace, source.name, only)
        done -= {*plan.stale, *plan.orphans}
        done -= store.chunks.values("doc_id", f"{rows_of(source.name, only)} AND {store.chunks.lacks_vector}")
        if only is None:
            store.documents.keep_indexed()
        ordered = (doc_id for doc_id in plan.documents if doc_id in done)
        for part in batches(ordered, 100_000, lambda doc_id: plan.documents[doc_id]["chars"], 50e6):
            store.documents.update_keys(part, state=State.ACTIVE.value)
