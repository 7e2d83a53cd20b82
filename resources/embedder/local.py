"""A sentence-embedding model in ONNX form, run on this machine."""

import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noesis_assets.domain.batching import CORES
from noesis_assets.domain.errors import WrongModel
from noesis_assets.domain.spending import Price
from noesis_assets.resources.embedder.base import Embedded, blend
from noesis_assets.resources.embedder.model_files import model_folder, weights_in

# Exports often drop the file that states the trained window, and their tokenizer claims more.
_ASSUMED_WINDOW = 256


class LocalEmbedder:
    """Each text runs alone on one core: no padding, and a vector that does not depend on its batch."""

    batch_size = 64 * CORES  # about a second of work, beside which saving it costs little
    price = Price()
    concurrency = 2  # the second batch feeds the cores while the first is saved

    def __init__(self, name: str, home: Path, max_input_tokens: int | None) -> None:
        self.name = name
        self._home = home
        self._max_input_tokens = max_input_tokens
        self._model: _Model | None = None
        self._wide: _Model | None = None
        self._loading = threading.Lock()
        self._cores = ThreadPoolExecutor(CORES)

    def prepare(self) -> None:
        model_folder(self.name, self._home)

    def count_tokens(self, texts: Sequence[str]) -> int:
        return sum(len(ids) for text in texts for ids in self._loaded().windows(text))

    def load_for_single_texts(self) -> None:
        """Loads a second copy, which spreads a lone text over the cores. Only a lasting process gains."""
        self._wide = self._wide or _Model(
            model_folder(self.name, self._home), self._max_input_tokens, min(CORES, 4)
        )

    def embed(self, texts: Sequence[str]) -> Embedded:
        if self._wide and len(texts) == 1:
            vector, count = self._wide.embed(texts[0])
            return Embedded(vector[np.newaxis], count)
        vectors, tokens = zip(*self._cores.map(self._loaded().embed, texts), strict=True)
        return Embedded(np.stack(vectors), sum(tokens))

    def _loaded(self) -> _Model:
        with self._loading:
            self._model = self._model or self._load()
            return self._model

    def _load(self) -> _Model:
        folder = model_folder(self.name, self._home)
        try:
            return _Model(folder, self._max_input_tokens)
        except Exception as error:  # neither library has a common error class
            raise WrongModel(f"The model files in {folder} cannot be loaded.", str(error)) from error


class _Model:
    def __init__(self, folder: Path, max_input_tokens: int | None, threads: int = 1) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        window = max_input_tokens or _config(folder / "sentence_bert_config.json").get("max_seq_length")
        positions = _config(folder / "tokenizer_config.json").get("model_max_length", _ASSUMED_WINDOW)
        self._first_token_only = _config(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(window or _ASSUMED_WINDOW, positions))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # or it keeps a core busy
        self._session = onnxruntime.InferenceSession(weights_in(folder), options, ["CPUExecutionProvider"])
        self._inputs = [found.name for found in self._session.get_inputs()]

    def windows(self, text: str) -> list[list[int]]:
        encoding = self._tokenizer.encode(text)
        return [window.ids for window in (encoding, *encoding.overflowing)]

    def embed(self, text: str) -> tuple[NDArray[np.float32], int]:
        windows = self.windows(text)
        lengths = [len(ids) for ids in windows]
        return blend([self._run(ids) for ids in windows], lengths), sum(lengths)

    def _run(self, token_ids: list[int]) -> NDArray[np.float32]:
        ids = np.array([token_ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return np.asarray(states[0] if self._first_token_only else states.mean(axis=0))


def _config(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}
