"""The language model that writes summaries: any that litellm can call."""

import re
from functools import cached_property
from typing import NamedTuple, Protocol

from noesis_assets.config.settings import LlmSettings
from noesis_assets.domain.errors import WrongModel
from noesis_assets.domain.spending import Price
from noesis_assets.resources import provider

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.S)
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
                f"llm.model is {self.name}, which names no provider: write PROVIDER/MODEL, such as "
                "openai/gpt-4o-mini."
            )

    def count_tokens(self, prompt: str) -> int:
        return provider.count_tokens(prompt) + 8

    def write(self, prompt: str) -> Reply:
        reply = provider.call_provider(
            self.name,
            self._settings,
            provider.load_litellm().completion,
            messages=[{"role": "user", "content": prompt}],
            max_tokens=self.max_output_tokens,
            retry_timeouts=False,
        )
        usage = getattr(reply, "usage", None)
        read, written = (int(getattr(usage, name, 0) or 0) for name in ("prompt_tokens", "completion_tokens"))
        if not reply.choices:
            return Reply("", read, written)
        choice = reply.choices[0]
        text = _THINKING.sub("", choice.message.content or "")
        return Reply(text, read, written, _FAULTS.get(choice.finish_reason, ""))
