"""`sync --dry-run`: the real stages on a throwaway view of the store, with requests counted, not sent."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from noesis_assets.domain.hashing import digest
from noesis_assets.resources.bucket import BucketPath
from noesis_assets.resources.embedder.base import Embedded, Embedder
from noesis_assets.resources.llm import Llm, Reply
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.places import Place, write
from noesis_assets.resources.store.store import Store
from noesis_assets.stages.budget import Budget
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.prompts import MOST_WORDS

_SMALL_FILE = 4096  # bytes; these include all that is ever rewritten in place
_WORDS = ("returns", "database", "function", "written", "handles", "requests", "records", "between")


@contextmanager
def rehearsal_of(workspace: Workspace) -> Iterator[Workspace]:
    with (
        tempfile.TemporaryDirectory(prefix="noesis-") as scratch,
        _Rehearsal(workspace, Path(scratch)) as view,
    ):
        yield view


class _Rehearsal(Workspace):
    def __init__(self, real: Workspace, scratch: Path) -> None:
        super().__init__(real.home, real.tenant, real.progress, real.own_embedder, real.own_llm)
        self.layout, self.clones = StoreLayout(scratch / "store"), scratch / "clones"
        _mirror(real.layout.root, scratch / "store")
        _mirror(real.clones, self.clones)

    @cached_property
    def store(self) -> Store:
        return Store(self.layout)

    @cached_property
    def budget(self) -> Budget:
        return Budget(None, self.settings.budget)

    def embedder(self, model: str, patient: bool = True) -> Embedder:
        hashes = self.store.chunks.values("text_hash")
        recorded = self.store.chunks.model()
        if recorded and recorded.name == model:
            return _CountedEmbedder(super().embedder(model), recorded.width)
        gathered = self.store.vectors.find(model, hashes).values()
        return _CountedEmbedder(super().embedder(model), next(map(len, gathered), 1))

    def llm(self, model: str) -> Llm:
        return _CountedLlm(super().llm(model))


class _CountedEmbedder:
    batch_size, concurrency = 4096, 1

    def __init__(self, real: Embedder, width: int) -> None:
        self.name, self.price = real.name, real.price
        self.prepare, self.count_tokens = real.prepare, real.count_tokens
        self._width = width

    def embed(self, texts: Sequence[str]) -> Embedded:
        return Embedded(np.ones((len(texts), self._width), dtype=np.float32), self.count_tokens(texts))


class _CountedLlm:
    """Each reply is new and as long as was asked for, so that no cascade is cut short."""

    concurrency = 200

    def __init__(self, real: Llm) -> None:
        self.name, self.price, self.max_output_tokens = real.name, real.price, real.max_output_tokens
        self.prepare, self.count_tokens = real.prepare, real.count_tokens

    def write(self, prompt: str) -> Reply:
        text = " ".join([digest(prompt), *(_WORDS[n % len(_WORDS)] for n in range(MOST_WORDS))])
        return Reply(text, self.count_tokens(prompt), self.max_output_tokens)


def _mirror(folder: Place, view: Path) -> None:
    """LanceDB and git only ever add and remove large files, so links to those will do. A bucket is copied."""

    def place(file: str, copy: str) -> None:
        shutil.copyfile(file, copy) if os.path.getsize(file) <= _SMALL_FILE else os.symlink(file, copy)

    if isinstance(folder, BucketPath):
        for found in folder.objects():
            if {"", ".."}.isdisjoint(found.key.split("/")):  # none of ours has such a part
                write(view / found.key.removeprefix(folder.prefix), found.read_bytes())
    elif folder.exists():
        shutil.copytree(folder, view, copy_function=place, ignore=shutil.ignore_patterns(".tmp*", "locks"))
