"""Noesis with the free embedder, through the Python API. With the real model, the command line is timed."""

import harness

from noesis_assets import Noesis, OwnEmbedder
from noesis_assets.process import tune_process


def embed(texts: list[str]):
    harness.count(texts)
    return harness.free_vectors(texts)


def update() -> None:
    report = noesis.sync("docs", allow_removals=True)
    assert report.complete, report.problems


if __name__ == "__main__":
    tune_process()
    with Noesis(".", embedder=OwnEmbedder("free", embed, batch_size=4096)) as noesis:
        harness.run(update)
