"""Any embedding model that litellm can call."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noesis_assets.config.settings import LOCAL_PREFIX, EmbeddingSettings
from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import ModelError, WrongModel
from noesis_assets.domain.spending import Price
from noesis_assets.resources import provider
from noesis_assets.resources.embedder.base import Embedded, blend

_ASSUMED_WINDOW = 512
_TOKENIZER_MARGIN = 1.5  # we count with OpenAI's tokenizer, and the model's own may need more tokens


class RemoteEmbedder:
    def __init__(self, name: str, settings: EmbeddingSettings) -> None:
        self.name = name
        self.batch_size = settings.batch_size
        self.concurrency = settings.concurrency
        self._settings = settings

    @cached_property
    def price(self) -> Price | None:
        given = self._settings.usd_per_million_tokens
        return provider.listed_price(self.name) if given is None else Price(given / 1e6)

    def count_tokens(self, texts: Sequence[str]) -> int:
        return sum(map(provider.count_tokens, texts))

    def prepare(self) -> None:
        if not provider.has_provider(self.name, self._settings.api_base):
            raise WrongModel(
                f"embedding.model is {self.name}, which names no provider: write PROVIDER/MODEL, such as "
                f"openai/text-embedding-3-small, or {LOCAL_PREFIX}OWNER/NAME for an ONNX model."
            )

    def embed(self, texts: Sequence[str]) -> Embedded:
        windows = [self._windows(text) for text in texts]
        inputs = [window for parts in windows for window in parts]
        replies = [self._request(batch) for batch in batches(inputs, self.batch_size)]
        flat = np.concatenate([reply.vectors for reply in replies])
        spans = pairwise(accumulate(map(len, windows), initial=0))
        vectors = [
            flat[start] if len(parts) == 1 else blend(list(flat[start:end]), [len(part) for part in parts])
            for parts, (start, end) in zip(windows, spans, strict=True)
        ]
        return Embedded(np.stack(vectors), sum(r.tokens for r in replies))

    @cached_property
    def _window(self) -> int:
        stated = self._settings.max_input_tokens or provider.facts_of(self.name).get("max_input_tokens")
        return int(stated or _ASSUMED_WINDOW) - 2

    def _windows(self, text: str) -> list[str]:
        """The text in parts that each fit the model, since many providers cut off the rest in silence."""
        if (
            len(text.encode()) <= self._window
            or provider.count_tokens(text) * _TOKENIZER_MARGIN <= self._window
        ):
            return [text]
        half = len(text) // 2
        middle = max(text.rfind(" ", half // 2 + 1, half + 1), 0) or half
        halves = text[:middle], text[middle:]
        return [window for part in halves if part.strip() for window in self._windows(part)]

    def _request(self, inputs: list[str]) -> Embedded:
        reply = provider.call_provider(
            self.name, self._settings, provider.load_litellm().embedding, input=inputs
        )
        return Embedded(
            self._in_order(reply.data, len(inputs)), int(getattr(reply.usage, "prompt_tokens", 0) or 0)
        )

    def _in_order(self, items: list[Any], expected: int) -> NDArray[np.float32]:
        try:
            if len(items) != expected:
                raise ValueError(f"{len(items)} vectors for {expected} texts")
            # Some servers give every item the same index, and mean the order of the list.
            if len({item["index"] for item in items}) > 1:
                by_index = {item["index"]: item for item in items}
                items = [by_index[index] for index in range(expected)]
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
            if vectors.ndim != 2 or not np.isfinite(vectors).all() or not vectors.any(axis=1).all():
                raise ValueError("a vector is empty, zero or not finite")
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The reply of {self.name} was malformed, and refused.", str(error)) from None
        return vectors
