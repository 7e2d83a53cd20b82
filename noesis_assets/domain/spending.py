"""What model calls cost, and the caps on it."""

import math
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Spend:
    llm_calls: int = 0
    tokens: int = 0
    usd: float = 0.0

    def __add__(self, other: Spend) -> Spend:
        return Spend(self.llm_calls + other.llm_calls, self.tokens + other.tokens, self.usd + other.usd)

    def __neg__(self) -> Spend:
        return Spend(-self.llm_calls, -self.tokens, -self.usd)


class Caps(NamedTuple):
    llm_calls: float = math.inf
    tokens: float = math.inf
    usd: float = math.inf

    def broken_by(self, spent: Spend, more: Spend) -> str | None:
        """The name of a cap that `more` would pass. What is free passes none."""
        over = (n for n in self._fields if getattr(more, n) and getattr(spent + more, n) > getattr(self, n))
        return next(over, None)


class Price(NamedTuple):
    """Dollars a token."""

    input: float = 0.0
    output: float = 0.0


def spend(price: Price | None, input_tokens: int, output_tokens: int = 0, llm_calls: int = 0) -> Spend:
    """An unknown price counts as none."""
    usd = price.input * input_tokens + price.output * output_tokens if price else 0.0
    return Spend(llm_calls, input_tokens + output_tokens, usd)


def most_tokens(text: str) -> int:
    """No tokenizer makes more than a token of a byte. The rest covers marks and chat templates."""
    size = len(text.encode())
    return size + size // 32 + 16


def likely_tokens(text: str) -> int:
    """A little more than most tokenizers make of English, and about right for code and other scripts."""
    return len(text.encode(errors="replace")) * 2 // 7 + 1
