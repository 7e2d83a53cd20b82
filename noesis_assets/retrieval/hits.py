"""What a search returns. Imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Any, Literal

from noesis_assets.domain.paths import is_url
from noesis_assets.reading.formats import CONVERTED, PAGE_NAMES, Format, format_of

Method = Literal["hybrid", "keyword", "vector"]
Kind = Literal["chunk", "summary"]
MOST_HITS = 10_000


@dataclass(frozen=True)
class Hit:
    kind: Kind
    doc_id: str  # empty for the summary of a folder or source
    source: str
    path: str
    text: str
    start_line: int | None
    end_line: int | None
    score: float  # higher is better; only comparable within one search
    tags: tuple[str, ...]
    commit: str | None  # of a git source; None while the hit is behind the commit that is being indexed
    heading: str  # for a summary, its symbol's name
    chunk_id: str | None = None
    page: int | None = None
    level: str | None = None  # what a summary is of
    writer: str | None = None
    stale: bool = False
    similarity: float | None = None  # the cosine with the query, where both have a vector
    exact: bool = False  # it has a name or phrase of the query letter for letter


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    notice: str = ""  # why the search was not the one asked for


def place_of(path: str, start_line: int | None, end_line: int | None, page: int | None) -> str:
    """A converted file's lines are those of its stored text, which an editor would not find."""
    kind = Format.WEB_PAGE if is_url(path) else format_of(path)
    if page:
        return f"{path}, {PAGE_NAMES.get(kind, 'page')} {page}"
    if start_line is None or kind in CONVERTED:
        return path
    return f"{path}:{start_line}" + (f"-{end_line}" if end_line not in (None, start_line) else "")


def heading_of(row: dict[str, Any]) -> str:
    """A passage's heading, or the name of a summary's symbol."""
    return row.get("heading") or row.get("name") or ""
