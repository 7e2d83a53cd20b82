"""The embeddings stage: a vector for every chunk, all from one model."""

from collections.abc import Iterator

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import WrongModel
from noesis_assets.domain.hashing import digest_set
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.domain.states import Mode, State, states_before
from noesis_assets.resources.store.caches import vector_key
from noesis_assets.resources.store.chunk_table import ModelRecord, Vector, VectorBatch
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import KEYS_PER_QUERY, Row
from noesis_assets.stages.chunks import ChunkPlan
from noesis_assets.stages.model_calls import ModelCalls
from noesis_assets.stages.workspace import Workspace

WANTS_VECTOR = equals("mode", Mode.RAG)
LACKS_VECTOR = f"{WANTS_VECTOR} AND vector IS NULL"
STRAY_VECTOR = f"NOT ({WANTS_VECTOR}) AND vector IS NOT NULL"


def model_being_replaced(store: Store, model: str) -> str | None:
    """The other model whose vectors the table still serves, if there is one."""
    recorded = store.chunks.model()
    return recorded.name if recorded and recorded.name != model and store.chunks.has_vectors() else None


def chunk_pages(store: Store, where: str) -> Iterator[list[Row]]:
    """The ids and text hashes of the matching chunks, a page at a time."""
    keys = store.chunks.arrow(["chunk_id", "text_hash"], where)
    for start in range(0, len(keys), KEYS_PER_QUERY):
        yield keys.slice(start, KEYS_PER_QUERY).to_pylist()


def reconcile_embeddings(workspace: Workspace, source: Source, options: SyncOptions) -> StageResult:
    """A new model's vectors gather in the cache, and the table switches once every source has them."""
    store, model, here = workspace.store, workspace.model_to_write(), equals("source", source.name)
    switching = model_being_replaced(store, model) is not None
    todo = f"{here} AND {WANTS_VECTOR if switching else LACKS_VECTOR}"
    result = StageResult()
    result.counts.update(embedded_texts=0, embedded_tokens=0, reused=0, missing=0)
    calls = ModelCalls(workspace, model, result)
    if options.rehash and not switching:
        _restore_from_cache(store, model, here)
    with workspace.progress("Embedding", store.chunks.count(todo)) as advance:
        for page in chunk_pages(store, todo):
            batch = _paired(page, calls.vectors_for(page, advance))
            result.counts["missing"] += len(page) - len(batch[0])
            _publish(workspace, model, batch)
    if switching and not result.counts["missing"]:
        _switch_if_ready(workspace, model)
    if isinstance(calls.error, WrongModel):
        raise calls.error
    if calls.error:
        reason = f"{calls.error} {result.counts['missing']} chunks still lack its vectors."
        result.problems.append(Problem(source.name, "", reason, detail=calls.error.detail))
    elif result.counts["embedded_texts"] and (recorded := store.chunks.model()):
        store.chunks.note_endpoint(_record(workspace, model, recorded.width))
    plan = _activate(workspace, source)
    result.version = digest_set([model, *(f"{doc_id} {stored}" for doc_id, stored in plan.stored.items())])
    return result


def _paired(chunks: list[Row], vectors: dict[str, Vector]) -> VectorBatch:
    ready = [chunk for chunk in chunks if chunk["text_hash"] in vectors]
    return [chunk["chunk_id"] for chunk in ready], [vectors[chunk["text_hash"]] for chunk in ready]


def _cached(store: Store, model: str, where: str) -> Iterator[VectorBatch]:
    for page in chunk_pages(store, where):
        yield _paired(page, store.vectors.find(model, {chunk["text_hash"] for chunk in page}))


def _record(workspace: Workspace, model: str, width: int) -> ModelRecord:
    return ModelRecord(model, width, workspace.api_base_of(model) or "")


def _publish(workspace: Workspace, model: str, batch: VectorBatch) -> None:
    store = workspace.store
    with store.writing():
        if not batch[0] or model_being_replaced(store, model):
            return
        recorded = store.chunks.model()
        if recorded is None or recorded.name != model:
            store.chunks.switch_model(_record(workspace, model, len(batch[1][0])), [])
        store.chunks.set_vectors(batch)


def _switch_if_ready(workspace: Workspace, model: str) -> None:
    store = workspace.store
    with store.writing():
        needed = store.chunks.values("text_hash", WANTS_VECTOR)
        stored = store.vectors.values("key")
        if (
            needed
            and model_being_replaced(store, model)
            and all(vector_key(model, h) in stored for h in needed)
        ):
            (sample,) = store.vectors.find(model, [needed.pop()]).values()
            store.chunks.switch_model(
                _record(workspace, model, len(sample)), _cached(store, model, WANTS_VECTOR)
            )


def _restore_from_cache(store: Store, model: str, here: str) -> None:
    with store.writing():
        store.chunks.update(f"{here} AND {STRAY_VECTOR}", vector=None)
        for batch in _cached(store, model, f"{here} AND {WANTS_VECTOR} AND vector IS NOT NULL"):
            store.chunks.set_vectors(batch)


def _activate(workspace: Workspace, source: Source) -> ChunkPlan:
    """Marks the documents whose chunks and vectors are all there."""
    store, here = workspace.store, equals("source", source.name)
    underway = one_of("state", states_before(State.ACTIVE))
    with store.writing():
        plan = ChunkPlan(workspace, source.name)
        done = store.documents.values("doc_id", f"{here} AND {underway}") - {*plan.stale, *plan.orphans}
        if done:
            done -= store.chunks.values("doc_id", f"{here} AND {LACKS_VECTOR}")
        ordered = (doc_id for doc_id in plan.documents if doc_id in done)
        for part in batches(ordered, KEYS_PER_QUERY, lambda doc_id: plan.documents[doc_id]["chars"], 4e6):
            store.documents.update(one_of("doc_id", part), state=State.ACTIVE.value)
    return plan
