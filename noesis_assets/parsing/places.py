"""A symbol's extent with the comments before it, and the sections that code is chunked along."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from noesis_assets.domain.extract import Section
from noesis_assets.parsing.outline import CLASS, FUNCTION, Literal, Outline
from noesis_assets.parsing.tokens import comment_words

_LEGAL = re.compile(
    r"copyright|SPDX-|\blicen[sc]e[sd]?\b|warrant(?:y|ies)|permission is hereby|redistribution|-\*-|^#?!/",
    re.I,
)
_PARAGRAPH_BREAK = re.compile(rb"\n[ \t]*(?:/+!?|\*|#)?[ \t]*\n")
_LONGEST_OPENING = 50_000
LONGEST_DOC = 2000
_SHORT_TAIL = 100  # characters, such as closing braces, that stay with the symbol before them


def lead_in(data: bytes, start: int, floor: int, before: list[Literal]) -> tuple[int, str]:
    """Where the comments and attributes that lead up to `start` begin, and the comments' words.

    `before` holds both, in order. Blank lines do not part them, since layout must change no summary.
    """
    words: list[str] = []
    for index in range(bisect_left(before, (start,)) - 1, -1, -1):
        found = before[index]
        line_start = data.rfind(b"\n", max(0, found.start - 500), found.start) + 1
        if found.start < floor or data[found.end : start].strip() or data[line_start : found.start].strip():
            break
        start = found.start
        if found.is_comment:
            words.append(comment_words(data[start : found.end]))
    doc = " ".join(filter(None, reversed(words)))
    opens_file = start < 200 and not data[:start].strip()
    return start, "" if opens_file and is_legal_notice(doc) else doc[:LONGEST_DOC]


def file_doc(data: bytes, literals: list[Literal]) -> str:
    """The comments that open a file, less the paragraphs of any licence."""
    position = 0
    for start, end, is_comment in literals:
        if not is_comment or data[position:start].strip() or end > _LONGEST_OPENING:
            break
        position = end
    paragraphs = map(comment_words, _PARAGRAPH_BREAK.split(data[:position].strip()))
    return " ".join(text for text in paragraphs if text and not is_legal_notice(text))[:LONGEST_DOC]


def is_legal_notice(text: str) -> bool:
    return bool(_LEGAL.search(text, 0, 300))


def sections_of(text: str, outline: Outline, separator: str) -> tuple[Section, ...]:
    """One for each function and each class's own lines, headed by its name. One-liners stay together."""
    lines = text.split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
    byte_offsets = (
        offsets if text.isascii() else list(accumulate((len(line.encode()) + 1 for line in lines), initial=0))
    )
    headings = {0: ""}
    for start, end_line, heading, outer in _extents(outline, separator):
        headings[bisect_left(byte_offsets, start + 1) - 1] = heading
        headings.setdefault(end_line, outer + "\n")  # marks a tail, until a symbol claims the line
    sections: list[Section] = []
    starts = sorted(line for line in headings if line < len(lines))
    for line, following in zip(starts, [*starts[1:], len(lines)], strict=True):
        heading, size = headings[line], len("".join(text[offsets[line] : offsets[following]].split()))
        if not (
            sections
            and heading.endswith("\n")
            and size < _SHORT_TAIL
            and not _has_words(lines[line:following])
        ):
            sections.append(Section(offsets[line], heading.strip()))
    return tuple(sections)


def _has_words(lines: list[str]) -> bool:
    return any(
        line.lstrip()[:1] not in ("", "}", ")", "]", "#") and not line.strip().endswith(":") for line in lines
    )


def _extents(outline: Outline, separator: str) -> Iterator[tuple[int, int, str, str]]:
    names, in_function = {0: ""}, {0: False}
    for index, place in outline.places.items():
        if not index:
            continue
        declared = outline.declarations[index]
        outer = names[declared.parent]
        owner = declared.owner.lstrip(":").replace("|", separator).partition("<")[0]
        names[index] = separator.join(filter(None, (outer, owner, declared.name)))
        in_function[index] = in_function[declared.parent] or declared.kind == FUNCTION
        is_block = (
            declared.kind in (CLASS, FUNCTION) and declared.defined and place.end_line > place.start_line
        )
        if is_block and not in_function[declared.parent]:
            yield place.start, place.end_line, names[index], outer
