"""Vectors for chunks: stored ones where possible, else from the model, saved as they come."""

from collections.abc import Iterator
from itertools import takewhile

from noesis_assets.chunking.passages import squeeze
from noesis_assets.domain.batching import batches, in_flight
from noesis_assets.domain.errors import InputRejected, ModelError
from noesis_assets.domain.progress import Advance
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.resources.embedder.base import Embedded
from noesis_assets.resources.store.chunk_table import Vector
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.workspace import Workspace

_MOST_BATCH_CHARS = 100_000
_MOST_REFUSALS = 8  # with no success between them, the fault is not in the texts

_Outcome = tuple[list[Row], Embedded | ModelError]


class ModelCalls:
    """After the model fails, `error` is set and only stored vectors are given out."""

    def __init__(self, workspace: Workspace, model: str, result: StageResult) -> None:
        self.error: ModelError | None = None
        self._workspace = workspace
        self._model = model
        self._result = result
        self._refusals = 0
        recorded = workspace.store.chunks.model()
        self._width = recorded.width if recorded and recorded.name == model else None

    def vectors_for(self, chunks: list[Row], advance: Advance) -> dict[str, Vector]:
        """By text hash."""
        store = self._workspace.store
        vectors = store.vectors.find(self._model, {chunk["text_hash"] for chunk in chunks}, renew=True)
        self._width = self._width or next(map(len, vectors.values()), None)
        missing = {c["text_hash"]: c["chunk_id"] for c in chunks if c["text_hash"] not in vectors}
        self._result.counts["reused"] += len(chunks) - len(missing)
        advance(len(chunks) - len(missing))
        if missing and not self.error:
            unseen = store.chunks.get(missing.values(), ["doc_id", "source", "path", "text", "text_hash"])
            for embedded in self._embed(unseen):
                store.vectors.save(self._model, embedded)
                vectors |= {chunk["text_hash"]: vector for chunk, vector in embedded}
                advance(len(embedded))
            store.vectors.keep_compact()
        return vectors

    def _embed(self, chunks: Iterator[Row]) -> Iterator[list[tuple[Row, Vector]]]:
        embedder = self._workspace.embedder(self._model)

        def request(batch: list[Row]) -> list[_Outcome]:
            """Halves a refused batch, which finds both a provider's size limit and a text that it rejects."""
            try:
                outcome = embedder.embed([squeeze(chunk["text"]) for chunk in batch])
            except InputRejected as error:
                self._refusals += len(batch) == 1
                if self._refusals >= _MOST_REFUSALS:
                    return [(batch, ModelError(f"{self._model} refuses every request.", error.detail))]
                half = len(batch) // 2
                return request(batch[:half]) + request(batch[half:]) if half else [(batch, error)]
            except ModelError as error:
                return [(batch, error)]
            self._refusals = 0
            return [(batch, outcome)]

        queue = batches(chunks, embedder.batch_size, lambda chunk: len(chunk["text"]), _MOST_BATCH_CHARS)
        for finished in in_flight(request, takewhile(lambda _: not self.error, queue), embedder.concurrency):
            yield [
                pair for _, outcomes in finished for outcome in outcomes for pair in self._accept(*outcome)
            ]

    def _accept(self, batch: list[Row], outcome: Embedded | ModelError) -> list[tuple[Row, Vector]]:
        if isinstance(outcome, InputRejected):
            problem = Problem(batch[0]["source"], batch[0]["path"], str(outcome), detail=outcome.detail)
            self._result.problems.append(problem)
            return []
        if isinstance(outcome, ModelError):
            self.error = outcome
            return []
        self._result.counts.update(embedded_texts=len(batch), embedded_tokens=outcome.tokens)
        self._result.cost_usd += outcome.cost_usd
        width = outcome.vectors.shape[1]
        self._width = self._width or width
        if width != self._width:
            self.error = ModelError(
                f"{self._model} now gives vectors of width {width}, not {self._width}: "
                "a different model needs a different name."
            )
            return []
        return list(zip(batch, outcome.vectors, strict=True))
