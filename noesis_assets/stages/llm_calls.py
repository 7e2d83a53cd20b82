"""Replies to prompts: stored ones where possible, else from the LLM, each saved as it arrives."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from noesis_assets.domain.batching import in_flight
from noesis_assets.domain.errors import InputRejected, ModelError, OverBudget, WrongModel
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.progress import Advance
from noesis_assets.domain.results import StageResult
from noesis_assets.domain.spending import Spend, spend
from noesis_assets.resources.llm import Reply, most_spend
from noesis_assets.stages.versions import PROMPTS
from noesis_assets.stages.workspace import Workspace

_MOST_FAILURES = 8  # with no success between them, the fault is not in the prompts


class Answer(NamedTuple):
    text: str = ""  # empty if there is none
    cost: Spend = Spend()
    error: ModelError | None = None


def reply_key(model: str, prompt: str) -> str:
    return digest(model, PROMPTS, prompt)


class LlmCalls:
    """Without a `result` to count in, nothing is called or written. Calls also end once `error` is set."""

    def __init__(
        self,
        workspace: Workspace,
        model: str,
        result: StageResult | None = None,
        may_pay: bool = True,
        published: Mapping[str, str] | None = None,
    ) -> None:
        self._published = published or {}
        self.model = model
        self.may_pay = may_pay and result is not None
        self.error: ModelError | None = None
        self._workspace = workspace
        self._result = result
        self._failures = 0

    def answers(self, prompts: dict[str, tuple[str, str]], advance: Advance) -> dict[str, Answer]:
        """Takes each prompt, with the document that it comes from if that is just one, by key."""
        replies = self._workspace.store.replies
        stored = replies.use(prompts, ["text"], renew=self._result is not None)
        answers = {row["key"]: Answer(row["text"]) for row in stored}
        answers = {key: Answer(self._published[key]) for key in prompts if key in self._published} | answers
        missing = [key for key in prompts if key not in answers]
        if self._result is None or not self.may_pay or self.error or not missing:
            return answers
        llm = self._workspace.llm(self.model)
        if llm.price is None:
            self._workspace.budget.unpriced.add(self.model)
        queue = takewhile(lambda _: not self.error, missing)
        for finished in in_flight(lambda key: self._ask(prompts[key][0]), queue, llm.concurrency):
            replies.append(
                [{"key": key, "doc_id": prompts[key][1], "text": a.text} for key, a in finished if a.text]
            )
            replies.keep_compact()
            answers |= finished
            self._count(self._result, (answer for _, answer in finished))
            advance(len(finished))
        return answers

    def _ask(self, prompt: str) -> Answer:
        llm = self._workspace.llm(self.model)

        def request() -> tuple[Reply, Spend]:
            reply = llm.write(prompt)
            return reply, spend(llm.price, reply.input_tokens, reply.output_tokens, llm_calls=1)

        most = most_spend(llm, prompt)
        try:
            reply, cost = self._workspace.budget.pay(most, request)
        except InputRejected as error:
            hint = f"{self.model} refused the prompt: if it is too long, lower llm.max_input_chars."
            return Answer(error=InputRejected(hint, error.detail))
        except ModelError as error:
            return Answer(error=error)
        text = " ".join(reply.text.encode(errors="replace").decode().split())
        if reply.fault or not text:
            return Answer("", cost, ModelError(f"{self.model} {reply.fault or 'gave an empty reply'}."))
        return Answer(text, cost)

    def _count(self, result: StageResult, answers: Iterable[Answer]) -> None:
        for answer in answers:
            result.counts.update(llm_calls=answer.cost.llm_calls, llm_tokens=answer.cost.tokens)
            result.cost_usd += answer.cost.usd
            self._failures = self._failures + 1 if answer.error else 0
            if self._failures >= _MOST_FAILURES or isinstance(answer.error, OverBudget | WrongModel):
                self.error = self.error or answer.error
