"""Writing many summaries at once, so that their prompts are looked up and sent together."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from noesis_assets.domain.errors import ModelError
from noesis_assets.domain.progress import Advance
from noesis_assets.domain.spending import Spend
from noesis_assets.parsing.outline import FILE
from noesis_assets.stages.llm_calls import Answer, LlmCalls, reply_key
from noesis_assets.summaries.brief import Brief
from noesis_assets.summaries.reads import ANALYSIS
from noesis_assets.summaries.writing import Unshrinkable, Writing, prompts_for


@dataclass
class Draft:
    brief: Brief
    text: str = ""  # stays empty if a reply is missing
    replies: dict[str, str] = field(default_factory=dict)
    cost: Spend = field(default_factory=Spend)
    error: ModelError | None = None


def write_all(briefs: list[Brief], calls: LlmCalls, max_chars: int, advance: Advance) -> list[Draft]:
    drafts = [Draft(brief) for brief in briefs]
    writings = [(draft, prompts_for(draft.brief, max_chars)) for draft in drafts]
    waiting = [(draft, writing, next(writing)) for draft, writing in writings]
    while waiting:
        asked = {
            reply_key(calls.model, prompt): (prompt, _sole_document(draft.brief))
            for draft, _, prompts in waiting
            for prompt in prompts
        }
        waiting = list(_go_on(waiting, calls.answers(asked, advance), calls.model))
    return drafts


def _go_on(
    waiting: list[tuple[Draft, Writing, list[str]]], answers: dict[str, Answer], model: str
) -> Iterator[tuple[Draft, Writing, list[str]]]:
    for draft, writing, prompts in waiting:
        replies = []
        for key in (reply_key(model, prompt) for prompt in prompts):
            answer = answers.get(key, Answer())
            answers[key] = answer._replace(cost=Spend())  # the first to ask pays
            draft.cost += answer.cost
            draft.error = draft.error or answer.error
            draft.replies[key] = answer.text
            replies.append(answer.text)
        try:
            if all(replies):
                yield draft, writing, writing.send(replies)
        except StopIteration as finished:
            draft.text = finished.value
        except Unshrinkable:
            draft.error = ModelError(f"{model} writes too much to sum this up: raise llm.max_input_chars.")


def _sole_document(brief: Brief) -> str:
    """The document that `forget` must take a reply away with. Empty if it may stem from several."""
    node = brief.node
    is_own = (node.kind == FILE and not brief.parts) or (
        node.kind == ANALYSIS and node.symbol and not node.symbol["doc"]
    )
    return node.doc_id if is_own else ""
