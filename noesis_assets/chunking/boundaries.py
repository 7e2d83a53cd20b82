"""Where to cut a text that is too long for one chunk.

Filling chunks from the top would shift every later boundary after an edit. Instead each possible cut has a
rank, from its kind (a paragraph break before a sentence end) and then from a hash of the text after it. Cuts
are taken in rank order wherever the piece around them is still too long. So a cut depends only on the text
near it.
"""

import re
import zlib
from array import array
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy

from noesis_assets.reading.markup import fenced_spans

_RANKED_CHARS = 24


class _Kind(NamedTuple):
    pattern: re.Pattern[str]  # the cut falls at the end of a match
    fenced: bool | None = None  # only inside code fences, only outside, or anywhere


_PARAGRAPH = re.compile(r"\n\n")
_LINE = re.compile(r"\n")
_WITHIN_LINE = (_Kind(re.compile(r"[^\S\n](?=\S)")), _Kind(re.compile(r"[^\w\s](?=\w)")))
_PROSE = (
    _Kind(re.compile(r"\n\n(?=\S)"), fenced=False),
    _Kind(_PARAGRAPH, fenced=False),
    _Kind(_PARAGRAPH),
    _Kind(_LINE, fenced=True),
    _Kind(re.compile(r"\n(?=[ \t]*+(?:[-*+•] |\d{1,4}[.)] |\|))")),
    _Kind(re.compile(r"[.!?][\"'”’)*_]{0,3}\s(?=\s?\S)|[。！？]")),
    _Kind(_LINE),
    *_WITHIN_LINE,
)
_CODE = (
    _Kind(re.compile(r"\n\n(?=[^\s})\]])")),
    _Kind(re.compile(r"\n\n(?=(?: {1,4}|\t)\S)")),
    _Kind(_PARAGRAPH),
    _Kind(re.compile(r"\n(?=[^\s})\]])")),
    _Kind(_LINE),
    *_WITHIN_LINE,
)


def split(
    text: str, max_chars: int, prose: bool, ranked_chars: int = _RANKED_CHARS
) -> Iterator[tuple[int, int]]:
    """Spans that cover `text`. None is longer than `max_chars` or, after a cut, under a quarter of it."""
    has_fences = prose and len(text) > max_chars and ("```" in text or "~~~" in text)
    fence_edges = (
        [edge for start, end in fenced_spans(text) for edge in (start + 1, end)] if has_fences else []
    )
    min_chars = max_chars // 4

    def divide(start: int, end: int, kinds: tuple[_Kind, ...]) -> Iterator[tuple[int, int]]:
        if end - start <= max_chars:
            yield start, end
        elif not kinds:
            count = -(-(end - start) // max_chars)
            yield from pairwise(start + (end - start) * part // count for part in range(count + 1))
        else:
            cuts = [start, end]
            for cut in _ranked_cuts(text, start, end, kinds[0], fence_edges, ranked_chars):
                place = bisect(cuts, cut)
                before, after = cut - cuts[place - 1], cuts[place] - cut
                if before + after > max_chars and before >= min_chars and after >= min_chars:
                    cuts.insert(place, cut)
            for piece in pairwise(cuts):
                yield from divide(*piece, kinds[1:])

    return divide(0, len(text), _PROSE if prose else _CODE)


def _ranked_cuts(
    text: str, start: int, end: int, kind: _Kind, fence_edges: list[int], ranked_chars: int
) -> Iterator[int]:
    if kind.fenced and not fence_edges:
        return
    # Rank and place share one integer, since one long line can offer millions of cuts.
    ranked = array("Q")
    for found in kind.pattern.finditer(text, start, end - 1):
        cut = found.end()
        if kind.fenced is None or kind.fenced == bool(bisect(fence_edges, cut) % 2):
            ranked.append(zlib.crc32(text[cut : cut + ranked_chars].encode()) << 32 | cut)
    numpy.frombuffer(ranked, dtype=numpy.uint64).sort()
    for packed in ranked:
        yield packed & 0xFFFFFFFF
