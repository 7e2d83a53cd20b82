"""A document's passages, each with its heading and its place."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from typing import NamedTuple

from noesis_assets.chunking.boundaries import split
from noesis_assets.domain.extract import Extract

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")
_LEADING_BLANK_LINES = re.compile(r"\s*\n")


class Passage(NamedTuple):
    text: str
    heading: str
    start_line: int
    end_line: int
    page: int | None


def squeeze(text: str) -> str:
    """The text with each run of blank lines made one. This is what is measured, hashed and embedded."""
    return _BLANK_LINES.sub("\n\n", text)


def passages(extract: Extract, max_chars: int, prose: bool) -> Iterator[Passage]:
    """Slices of the text, in order and without overlap, that leave out nothing but white space."""
    ends = [section.start for section in extract.sections[1:]] + [len(extract.text)]
    section_line = 1
    for section, section_end in zip(extract.sections, ends, strict=False):
        text = extract.text[section.start : section_end]
        line, last_line = section.lines or (section_line, section_line + len(text))
        section_line += text.count("\n")
        position = 0
        for start, end in _spans(text, max_chars, prose):
            line += text.count("\n", position, start)
            position = start
            end_line = line + text.count("\n", start, end)
            lines = min(line, last_line), min(end_line, last_line)
            yield Passage(text[start:end], section.heading, *lines, section.page)


def _spans(text: str, max_chars: int, prose: bool) -> Iterator[tuple[int, int]]:
    blank = _LEADING_BLANK_LINES.match(text)
    lead = blank.end() if blank else 0
    text = text[lead:].rstrip()
    squeezed, restore = squeeze(text), _positions_before_squeeze(text)
    for start, end in split(squeezed, max_chars, prose):
        end = start + len(squeezed[start:end].rstrip())
        if blank := _LEADING_BLANK_LINES.match(squeezed, start, end):
            start = blank.end()
        if start < end:
            yield lead + restore(start), lead + restore(end)


def _positions_before_squeeze(text: str) -> Callable[[int], int]:
    """Maps a position in `squeeze(text)` back to `text`."""
    places, dropped = [0], [0]
    for run in _BLANK_LINES.finditer(text):
        if extra := len(run[0]) - 2:
            dropped.append(dropped[-1] + extra)
            places.append(run.end() - dropped[-1])
    return lambda position: position + dropped[bisect(places, position) - 1]
