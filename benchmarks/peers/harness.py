"""What the three programs share. Each runs in a folder that has `docs/`, and prints how much it embedded.

python APP [--free] [COMMIT...]

With commits, it checks each out of `repository/` and updates its index, counting from the second.
"""

import json
import subprocess
import sys
import zlib
from collections.abc import Callable

IS_FREE = "--free" in sys.argv
WIDTH = 384
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CHUNK_CHARS = 1000
embedded = {"embedded_texts": 0, "characters": 0}


def count(texts: list[str]) -> None:
    embedded["embedded_texts"] += len(texts)
    embedded["characters"] += sum(map(len, texts))


def free_vectors(texts: list[str]):
    import numpy as np

    vectors = np.zeros((len(texts), WIDTH), dtype=np.float32)
    vectors[np.arange(len(texts)), [zlib.crc32(text.encode()) % WIDTH for text in texts]] = 1
    return vectors


def run(update: Callable[[], object]) -> None:
    commits = [argument for argument in sys.argv[1:] if argument != "--free"]
    for number, commit in enumerate(commits):
        subprocess.run(
            ["git", "--git-dir=repository", "--work-tree=docs", "checkout", "-qf", commit], check=True
        )
        update()
        if number == 0:
            embedded.update(embedded_texts=0, characters=0)
    if not commits:
        update()
    print(json.dumps(embedded))
