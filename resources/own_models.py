"""A function of the user's as the embedder or the LLM. It counts as free."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from noesis_assets.domain.errors import ModelError
from noesis_assets.domain.spending import Price, likely_tokens
from noesis_assets.resources.embedder.base import Embedded
from noesis_assets.resources.llm import Reply


@dataclass
class OwnEmbedder:
    """Vectors are stored under `name`, so give other weights another name."""

    name: str
    function: Callable[[list[str]], ArrayLike]  # one vector a text
    batch_size: int = 64
    concurrency: int = 1
    price = Price()

    def prepare(self) -> None:
        pass

    def count_tokens(self, texts: Sequence[str]) -> int:
        return sum(map(likely_tokens, texts))

    def embed(self, texts: Sequence[str]) -> Embedded:
        try:
            vectors = np.asarray(self.function(list(texts)), dtype=np.float32)
        except Exception as error:
            raise ModelError(f"{self.name} raised {type(error).__name__}.", str(error)) from error
        if (
            vectors.ndim != 2
            or len(vectors) != len(texts)
            or not (vectors.size and np.isfinite(vectors).all())
        ):
            raise ModelError(f"{self.name} must return one vector of finite numbers for each text.")
        return Embedded(vectors, self.count_tokens(texts))


@dataclass
class OwnLlm:
    """Replies are stored under `name`."""

    name: str
    function: Callable[[str], str]  # from a prompt to its reply
    concurrency: int = 1
    price = Price()
    max_output_tokens = 1000

    def prepare(self) -> None:
        pass

    def count_tokens(self, prompt: str) -> int:
        return likely_tokens(prompt)

    def write(self, prompt: str) -> Reply:
        try:
            text = self.function(prompt)
            return Reply(text, likely_tokens(prompt), likely_tokens(text))
        except Exception as error:
            raise ModelError(f"{self.name} raised {type(error).__name__}.", str(error)) from error
