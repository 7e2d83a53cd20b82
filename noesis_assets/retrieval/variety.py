"""Keeping one document's near-duplicate passages from filling the page."""

import re
from collections import defaultdict

from noesis_assets.resources.store.table import Row

_WORD = re.compile(r"[^\W\d]+")
_ALIKE = 0.8  # of their words, numbers aside
_COMPARED = 20


def set_repeats_aside(rows: list[Row], k: int, allowed: int) -> tuple[list[Row], list[Row]]:
    """The first `k` that repeat fewer than `allowed` better rows of their document, and the others so far."""
    kept: list[Row] = []
    repeats: list[Row] = []
    seen: dict[str, list[set[str]]] = defaultdict(list)
    for row in rows:
        words = set(_WORD.findall(row["text"].lower()))
        earlier = seen[row["doc_id"] or row["path"]]
        if sum(len(words & other) >= _ALIKE * len(words | other) for other in earlier[:_COMPARED]) >= allowed:
            repeats.append(row)
            continue
        earlier.append(words)
        kept.append(row)
        if len(kept) == k:
            break
    return kept, repeats
