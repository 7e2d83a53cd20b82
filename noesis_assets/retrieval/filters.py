"""Narrowing a search or a listing. Filters apply before ranking."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from noesis_assets.domain.callers import REQUEST_IDS
from noesis_assets.resources.store.sql import all_of, one_of, quote
from noesis_assets.stages.workspace import Workspace

_GLOB_PARTS = re.compile(r"\*\*/|\*+|\?|\[!?[^\]\[\\&~]+\]|.", re.S)


@dataclass(frozen=True)
class Filters:
    """A document must match every kind of filter, and every tag."""

    sources: Sequence[str] = ()
    paths: Sequence[str] = ()  # globs
    tags: Sequence[str] = ()
    collections: Sequence[str] = ()
    cases: Sequence[str] = ()
    workflows: Sequence[str] = ()
    traces: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, given in list(vars(self).items()):  # one value may come without its list
            values = [given] if isinstance(given, str | os.PathLike) else given or ()
            object.__setattr__(self, name, tuple(map(str, values)))

    def where(self, workspace: Workspace) -> str | None:
        """A filter for the `documents` and `chunks` tables alike."""
        store = workspace.store
        conditions = []
        if self.sources:
            conditions.append(one_of("source", (workspace.source(name).name for name in self.sources)))
        if self.paths:
            conditions.append(" OR ".join(map(_path_condition, self.paths)))
        if self.tags:
            tagged = all_of(*(f"array_has(tags, {quote(tag)})" for tag in self.tags))
            conditions.append(one_of("doc_id", store.labels.values("doc_id", tagged)))
        ids = zip(REQUEST_IDS, (self.traces, self.cases, self.workflows, self.collections), strict=True)
        if wanted := all_of(*(one_of(column, values) for column, values in ids if values)):
            # Only pages have a trace id. A file's collection is its source's, which makes a shorter filter.
            sources = store.documents.values("source", f"{wanted} AND trace_id = ''")
            pages = store.documents.values("doc_id", f"{wanted} AND trace_id != ''")
            conditions.append(f"{one_of('source', sources)} OR {one_of('doc_id', pages)}")
        return all_of(*conditions)


def _path_condition(glob: str) -> str:
    """Matches a path, or a folder above it. The text is also tried literally: `[v2].md` is a common name."""
    glob = glob.removeprefix("./").rstrip("/")
    if glob in ("", "."):
        return "true"
    pattern = "".join(map(_translate, _GLOB_PARTS.findall(glob)))
    literal = "".join(map(_escape, glob))
    return f"regexp_like(path, {quote(f'(?s)^(?:{pattern}|{literal})(?:/.*)?$')})"


def _translate(part: str) -> str:
    if part == "**/":
        return "(?:.*/)?"
    if part[0] in "*?":
        return ".*" if part[0] == "*" else "."
    if len(part) > 1:
        members = re.findall(r".-.|.", part[1:-1].removeprefix("!"), re.S)
        if members and all(member[0] <= member[-1] for member in members):
            ranges = "".join(f"{_escape(member[0])}-{_escape(member[-1])}" for member in members)
            return f"[^{ranges}]" if part[1] == "!" else f"[{ranges}]"
    return "".join(map(_escape, part))


def _escape(char: str) -> str:
    return f"\\{char}" if char in r"\.+*?()|[]{}^$#&-~" else char
