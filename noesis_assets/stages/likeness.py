"""Telling whether two texts share half their content, from small sketches of them."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

_SKETCH_SIZE = 128
_SKETCHED_CHARS = 200_000
_BOILERPLATE = 50  # a word pair that more documents have than this says nothing about which one is meant
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces


def sketch(text: str) -> bytes:
    """The smallest hashes of the text's word pairs: a sample on which like texts agree."""
    words = _WORD.findall(text[:_SKETCHED_CHARS].lower())
    hashes = {zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(words)}
    return np.array(sorted(hashes)[:_SKETCH_SIZE], dtype="<u4").tobytes()


def alike(new: dict[str, bytes], old: dict[str, bytes]) -> Iterator[tuple[str, str]]:
    """The pairs of keys whose texts each have half their word pairs in the other."""
    holders = defaultdict(list)
    for key, packed in old.items():
        for value in _unpack(packed):
            holders[value].append(key)
    for key, packed in new.items():
        sample = _unpack(packed)
        telling = (keys for value in sample if len(keys := holders.get(value, [])) <= _BOILERPLATE)
        for other, _ in Counter(found for keys in telling for found in keys).most_common(_BOILERPLATE):
            if _shared(sample, _unpack(old[other])) >= 0.5:
                yield key, other


def _unpack(packed: bytes) -> list[int]:
    return list(np.frombuffer(packed, dtype="<u4").tolist())


def _shared(first: list[int], second: list[int]) -> float:
    # A full sketch says nothing about hashes above its last.
    ceiling = min((sample[-1] for sample in (first, second) if len(sample) == _SKETCH_SIZE), default=2**32)
    ours, theirs = ({value for value in sample if value <= ceiling} for sample in (first, second))
    return len(ours & theirs) / max(len(ours), len(theirs))
