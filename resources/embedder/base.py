"""What every embedder offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from noesis_assets.domain.spending import Price


class Embedded(NamedTuple):
    vectors: NDArray[np.float32]  # one row a text
    tokens: int


class Embedder(Protocol):
    name: str
    batch_size: int
    concurrency: int

    @property
    def price(self) -> Price | None: ...

    def count_tokens(self, texts: Sequence[str]) -> int:
        """As near as can be told without embedding them."""

    def prepare(self) -> None:
        """Raises WrongModel if the name is known to be wrong. Embeds nothing."""

    def embed(self, texts: Sequence[str]) -> Embedded:
        """A vector for the whole of each text, however long. Raises ModelError. Thread-safe."""


def blend(vectors: Sequence[NDArray[np.float32]], weights: Sequence[int]) -> NDArray[np.float32]:
    """One unit vector for a text that the model had to read in several windows."""
    mean = np.average(vectors, axis=0, weights=weights)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)
