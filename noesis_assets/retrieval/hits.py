"""What a search returns. Imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Literal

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


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    notice: str = ""  # why the search was not the one asked for
