"""Vectors for a table's rows: stored ones where possible, else from the model, saved as they come."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from noesis_assets.chunking.passages import squeeze
from noesis_assets.domain.batching import batches, in_flight
from noesis_assets.domain.errors import InputRejected, ModelError, OverBudget
from noesis_assets.domain.progress import Advance
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.domain.spending import Spend, most_tokens, spend
from noesis_assets.resources.embedder.base import Embedded, Embedder
from noesis_assets.resources.store.search_table import SearchTable, Vector
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.journal import PASSAGES, VECTORS, Entry, Journal, part_of
from noesis_assets.stages.workspace import Workspace

_FEW = 16  # texts; the upkeep after a run copes with as many commits
_MOST_BATCH_CHARS = 100_000
_MOST_REFUSALS = 8  # with no success between them, the fault is not in the texts

_Outcome = tuple[list[Row], tuple[Embedded, Spend] | ModelError]


class ModelCalls:
    """After the model fails, `error` is set and only stored vectors are given out."""

    def __init__(self, workspace: Workspace, table: SearchTable, model: str, result: StageResult) -> None:
        self.error: ModelError | None = None
        self._workspace = workspace
        self._table = table
        self._model = model
        self._result = result
        self._refusals = 0
        self._paid: dict[str, list[tuple[Row, float, float]]] = defaultdict(list)  # by document or summary
        recorded = workspace.store.chunks.model()
        self._width = recorded.width if recorded and recorded.name == model else None

    def vectors_for(
        self, rows: list[Row], advance: Advance, unsaved: list[tuple[Row, Vector]] | None = None
    ) -> dict[str, Vector]:
        """By text hash. A row that comes without its text is looked up in the table.

        With `unsaved`, new vectors are put there, for the caller to save.
        """
        cache, table = self._workspace.store.vectors, self._table
        vectors = cache.find(self._model, {row["text_hash"] for row in rows}, renew=True)
        self._width = self._width or next(map(len, vectors.values()), None)
        missing = {row["text_hash"]: row for row in rows if row["text_hash"] not in vectors}
        self._result.counts["reused"] += len(rows) - len(missing)
        advance(len(rows) - len(missing))
        if missing and not self.error:
            own = ["chunk_id"] if table.key == "chunk_id" else ["node_id", "name"]
            columns = [*own, "doc_id", "source", "path", "text", "text_hash"]
            keys = [row[table.key] for row in missing.values()]
            unseen = iter(missing.values()) if "text" in rows[0] else table.get(keys, columns)
            for embedded in self._embed(unseen):
                cache.save(self._model, embedded) if unsaved is None else unsaved.extend(embedded)
                vectors |= {row["text_hash"]: vector for row, vector in embedded}
                advance(len(embedded))
            if len(missing) > _FEW:
                cache.keep_compact()
        return vectors

    def account_to(self, journal: Journal, is_new_model: bool) -> None:
        """Notes what was paid since the last call. A request's cost is shared by the lengths of its texts."""
        for owner, shares in self._paid.items():
            row, cost = shares[0][0], Spend(0, round(sum(s[1] for s in shares)), sum(s[2] for s in shares))
            is_chunk = "chunk_id" in row
            cause = f"{len(shares)} of its passages had none" if is_chunk else "its summary had none"
            after = part_of(owner, PASSAGES) if is_chunk else owner
            why = (f"the model changed to {self._model}", "") if is_new_model else (cause, after)
            kind = VECTORS if is_chunk else "summary vector"
            journal.note(
                Entry(
                    part_of(owner, VECTORS), kind, row["doc_id"], row["path"], *why, row.get("name", ""), cost
                )
            )
        self._paid.clear()

    def _embed(self, rows: Iterator[Row]) -> Iterator[list[tuple[Row, Vector]]]:
        embedder = self._workspace.embedder(self._model)
        if embedder.price is None:
            self._workspace.budget.unpriced.add(self._model)
        queue = batches(rows, embedder.batch_size, lambda row: len(row["text"]), _MOST_BATCH_CHARS)
        unfailed = takewhile(lambda _: not self.error, queue)
        for finished in in_flight(
            lambda batch: self._request(embedder, batch), unfailed, embedder.concurrency
        ):
            yield [
                pair for _, outcomes in finished for outcome in outcomes for pair in self._accept(*outcome)
            ]

    def _request(self, embedder: Embedder, batch: list[Row]) -> list[_Outcome]:
        """Halves a refused batch, to find a size limit, a rejected text, or what the budget still buys."""
        texts = [squeeze(row["text"]) for row in batch]

        def embed() -> tuple[Embedded, Spend]:
            embedded = embedder.embed(texts)
            return embedded, spend(embedder.price, embedded.tokens)

        try:
            outcome = self._workspace.budget.pay(spend(embedder.price, sum(map(most_tokens, texts))), embed)
        except (InputRejected, OverBudget) as error:
            self._refusals += len(batch) == 1 and isinstance(error, InputRejected)
            if self._refusals >= _MOST_REFUSALS:
                return [(batch, ModelError(f"{self._model} refuses every request.", error.detail))]
            half = len(batch) // 2
            return (
                self._request(embedder, batch[:half]) + self._request(embedder, batch[half:])
                if half
                else [(batch, error)]
            )
        except ModelError as error:
            return [(batch, error)]
        self._refusals = 0
        return [(batch, outcome)]

    def _accept(
        self, batch: list[Row], outcome: tuple[Embedded, Spend] | ModelError
    ) -> list[tuple[Row, Vector]]:
        if isinstance(outcome, InputRejected):
            problem = Problem(batch[0]["source"], batch[0]["path"], str(outcome), detail=outcome.detail)
            self._result.problems.append(problem)
            return []
        if isinstance(outcome, ModelError):
            self.error = outcome
            return []
        (vectors, _), cost = outcome
        self._result.counts.update(embedded_texts=len(batch), embedded_tokens=cost.tokens)
        self._result.cost_usd += cost.usd
        chars = sum(len(row["text"]) for row in batch)
        for row in batch:
            share = len(row["text"]) / chars
            self._paid[row.get("node_id") or row["doc_id"]].append(
                (row, share * cost.tokens, share * cost.usd)
            )
        self._width = self._width or vectors.shape[1]
        if vectors.shape[1] != self._width:
            self.error = ModelError(
                f"{self._model} now gives vectors of width {vectors.shape[1]}, not {self._width}: "
                "a different model needs a different name."
            )
            return []
        return list(zip(batch, vectors, strict=True))
