"""Finding the headings of Markdown and reStructuredText, without changing the text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from noesis_assets.domain.extract import Extract, Section

MAX_HEADING = 200

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=#|[\w\"'-]+\s*[:=])(.*?\n)\1[ \t]*$", re.S | re.M)
_TITLE = re.compile(r"^title\s*[:=][ \t]*(.+)$", re.M)
_FENCE = re.compile(r"^[ \t]*+(`{3,}+(?=[^`\n]*$)|~{3,}+)(.*)$", re.M)
_MARKDOWN_HEADING = re.compile(
    r"^ {0,3}#{1,6}[ \t]++(?P<atx>.+)$"
    r"|^ {0,3}(?![-*+] |[>|#])(?P<setext>\S.*+)\n {0,3}(?:={2,}+|-{2,}+)[ \t]*$",
    re.M,
)
_HEADING_TAIL = re.compile(r"\s(?:#+|\{\s*#[^}]*\})$")
_RST_HEADING = re.compile(
    r"^(?:([=\-~^\"'`#*+_:.])\1{2,}+[ \t]*\n[ \t]*)?"
    r"(?P<text>(?=.*\w)\S.*+)\n([=\-~^\"'`#*+_:.])\3{2,}+[ \t]*$",
    re.M,
)


class Heading(NamedTuple):
    start: int
    end: int
    text: str


def read_markdown(text: str, page: int | None = None, heading: str = "") -> Extract:
    """`heading` is the one in force before the text's own first."""
    front = _FRONT_MATTER.match(text)
    declared = _TITLE.search(front[2]) if front else None
    headings = _markdown_headings(text, front.end() if front else 0)
    title = declared[1].strip().strip("\"'")[:MAX_HEADING] if declared else ""
    return with_headings(text, headings, page, heading, title)


def without_front_matter(text: str) -> str:
    front = _FRONT_MATTER.match(text)
    return text[front.end() :] if front else text


def read_rst(text: str) -> Extract:
    return with_headings(text, (Heading(*m.span(), m["text"].strip()) for m in _RST_HEADING.finditer(text)))


def with_headings(
    text: str, headings: Iterable[Heading], page: int | None = None, heading: str = "", title: str = ""
) -> Extract:
    """One section a heading. A heading with no text of its own joins the section after it."""
    sections = [Section(0, heading, page)]
    body = 0
    for found in headings:
        name = found.text[:MAX_HEADING]
        title = title or name
        if text[body : found.start].strip():
            sections.append(Section(found.start, name, page))
        else:
            sections[-1] = sections[-1]._replace(heading=name)
        body = found.end
    return Extract(text, title, tuple(sections))


def fenced_spans(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """Where each fenced code block starts and ends. One that is never closed runs to the end."""
    opening = None
    for fence in _FENCE.finditer(text, start):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            yield opening.start(), fence.end()
            opening = None
    if opening:
        yield opening.start(), len(text)


def _markdown_headings(text: str, start: int) -> Iterator[Heading]:
    for fence_start, fence_end in [*fenced_spans(text, start), (len(text), len(text))]:
        for found in _MARKDOWN_HEADING.finditer(text, start, fence_start):
            name = (found["atx"] or found["setext"]).strip()[:MAX_HEADING]
            yield Heading(*found.span(), _HEADING_TAIL.sub("", name).strip())
        start = fence_end
