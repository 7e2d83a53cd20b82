"""The language model that writes summaries and answers: any that litellm can call."""

import re
from collections.abc import Generator
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from noesis_assets.config.settings import LlmSettings
from noesis_assets.domain.errors import WrongModel
from noesis_assets.domain.spending import Price, Spend, most_tokens, spend
from noesis_assets.resources import provider

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.S)
_TEMPLATE_TOKENS = 100  # some servers put a system prompt of their own in front
_OUTPUT_TOKENS = 400
_OUTPUT_TOKENS_WITH_REASONING = 4000
_FAULTS = {
    "length": "cut its reply off: raise llm.max_output_tokens",
    "content_filter": "withheld its reply",
}


class Reply(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int
    fault: str = ""  # why the text is unfinished; it was still paid for


class Llm(Protocol):
    name: str
    concurrency: int

    @property
    def price(self) -> Price | None: ...

    @property
    def max_output_tokens(self) -> int: ...

    def prepare(self) -> None:
        """Raises WrongModel if the name is known to be wrong. Sends nothing."""

    def count_tokens(self, prompt: str) -> int:
        """As near as can be told with no request."""

    def write(self, prompt: str) -> Reply:
        """Raises ModelError. Thread-safe."""


class RemoteLlm:
    def __init__(self, name: str, settings: LlmSettings) -> None:
        self.name = name
        self.concurrency = settings.concurrency
        self._settings = settings

    @cached_property
    def price(self) -> Price | None:
        given = self._settings.usd_per_million_tokens
        return Price(*(usd / 1e6 for usd in given)) if given else provider.listed_price(self.name)

    @cached_property
    def max_output_tokens(self) -> int:
        reasons = provider.facts_of(self.name).get("supports_reasoning")
        return self._settings.max_output_tokens or (
            _OUTPUT_TOKENS_WITH_REASONING if reasons else _OUTPUT_TOKENS
        )

    def prepare(self) -> None:
        if not provider.has_provider(self.name, self._settings.api_base):
            raise WrongModel(
                f"The LLM {self.name} names no provider: write PROVIDER/MODEL, such as openai/gpt-4o-mini."
            )

    def count_tokens(self, prompt: str) -> int:
        return provider.count_tokens(prompt) + 8

    def write(self, prompt: str) -> Reply:
        reply = self._complete(prompt)
        if not reply.choices:
            return Reply("", *_tokens(reply))
        choice = reply.choices[0]
        return Reply(
            without_thinking(choice.message.content or ""),
            *_tokens(reply),
            _FAULTS.get(choice.finish_reason, ""),
        )

    def stream(self, prompt: str) -> Generator[str, None, Reply]:
        """Yields the raw text as it is written."""
        parts = self._complete(prompt, stream=True, stream_options={"include_usage": True})
        text, tokens, ending = "", (0, 0), ""
        try:
            for part in parts:
                tokens = max(tokens, _tokens(part))
                for choice in part.choices[:1]:
                    ending = choice.finish_reason or ending
                    text += (piece := choice.delta.content or "")
                    yield piece
        except Exception as error:
            raise provider.translated(self.name, error) from None
        return Reply(without_thinking(text), *tokens, _FAULTS.get(ending, ""))

    def _complete(self, prompt: str, **options: Any) -> Any:
        return provider.call_provider(
            self.name,
            self._settings,
            provider.load_litellm().completion,
            messages=[{"role": "user", "content": prompt}],
            max_tokens=self.max_output_tokens,
            retry_timeouts=False,
            **options,
        )


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text)


def most_spend(llm: Llm, prompt: str) -> Spend:
    return spend(llm.price, most_tokens(prompt) + _TEMPLATE_TOKENS, llm.max_output_tokens, llm_calls=1)


def _tokens(reply: Any) -> tuple[int, int]:
    usage = getattr(reply, "usage", None)
    return int(getattr(usage, "prompt_tokens", 0) or 0), int(getattr(usage, "completion_tokens", 0) or 0)
