"""Paragraphs and headings from a PDF's lines, which is all that docling gives without its layout models."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from noesis_assets.domain.extract import Extract
from noesis_assets.reading.markup import Heading, with_headings

_BROKEN_WORD = re.compile(r"\b(\w++)-\n(\w++)")
_WRAP = re.compile(r"(?<=.{40})\n(?=[^\W\d]|[(\"“])")  # after a full line, and not before a list item
_LARGE_TYPE = 1.18
_PARAGRAPH_GAP = 1.25


class Line(NamedTuple):
    text: str
    bottom: float = 0
    height: float = 0  # none for OCR, where each entry is a whole paragraph


def lay_out(pages: list[list[Line]], bookmarks: dict[int, list[str]]) -> Extract:
    heights: Counter[int] = Counter()
    words: set[str] = set()
    for line in (line for lines in pages for line in lines):
        heights[round(line.height)] += len(line.text) if line.height else 0
        words.update(re.findall(r"\w+", line.text.lower()))
    body_height = max(heights, key=heights.__getitem__, default=0)

    parts: list[Extract] = []
    heading = ""
    for index, lines in enumerate(pages):
        marked = {_letters(title) for title in bookmarks.get(index, [])} - {""}
        text, headings = "", []
        for paragraph in _paragraphs([line for line in lines if line.text]):
            content = _unwrap(paragraph.text, words)
            is_large = paragraph.height > body_height * _LARGE_TYPE and 3 < len(_letters(content)) < 100
            text += "\n\n" if text else ""
            if is_large or _letters(content) in marked:
                headings.append(Heading(len(text), len(text) + len(content), " ".join(content.split())))
            text += content
        parts.append(with_headings(text, headings, index + 1, heading))
        heading = parts[-1].sections[-1].heading
    return Extract.join(parts)


def _paragraphs(lines: list[Line]) -> list[Line]:
    """Joins the lines that follow each other at the page's usual distance, in type of one size."""
    steps = [step for a, b in pairwise(lines) if (step := a.bottom - b.bottom) > b.height / 2]
    usual = median_low(steps) if steps else 0
    paragraphs = lines[:1]
    for above, line in pairwise(lines):
        step = above.bottom - line.bottom
        sizes = sorted([above.height, line.height])
        if abs(step) < sizes[1] / 2:
            joint = " "
        elif 0 < step <= max(usual, line.height) * _PARAGRAPH_GAP and sizes[1] < sizes[0] * _LARGE_TYPE:
            joint = "\n"
        else:
            paragraphs.append(line)
            continue
        last = paragraphs[-1]
        paragraphs[-1] = Line(last.text + joint + line.text, line.bottom, min(last.height, line.height))
    return paragraphs


def _unwrap(text: str, words: set[str]) -> str:
    """Joins wrapped lines. A hyphen at a line's end goes if the document has the word whole elsewhere."""
    text = _BROKEN_WORD.sub(lambda m: m[1] + ("" if (m[1] + m[2]).lower() in words else "-") + m[2], text)
    return _WRAP.sub(" ", text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
