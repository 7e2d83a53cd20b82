"""A source's symbols and edges beside what they should be."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from noesis_assets.config.source import Source
from noesis_assets.domain.batching import batches
from noesis_assets.domain.hashing import digest
from noesis_assets.graph.fallout import fallout
from noesis_assets.graph.graph import Edge, Graph, Symbol, file_id
from noesis_assets.parsing.outline import FILE, Declaration, Place, load_calls, load_declarations, load_places
from noesis_assets.resources.store.sql import equals, one_of, quote
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.build_facts import build_facts
from noesis_assets.stages.versions import LINKER
from noesis_assets.stages.workspace import Workspace

IS_CODE = "outline_hash != ''"
IS_FILE = equals("kind", FILE)
FILES_AT_A_TIME = 1000
_EDGE = ("edge_id", *Edge._fields)


class EdgeChange(NamedTuple):
    paths: list[str]  # the files whose edges differ
    rows: list[Row]  # all their edges
    ends: set[str]  # of the edges that come or go


class GraphPlan:
    """A file's rows are current when its own outline is as it was, and no change in another bears on it.

    Its row keeps the declarations that it was linked with, which tell what other files an edit bears on.
    """

    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._store = store = workspace.store
        self._source = source.name
        self._here = here = equals("source", source.name)
        heads = store.documents.rows(["doc_id", "path", "outline_hash"], f"{here} AND {IS_CODE}")
        self.files = {row["path"]: row for row in heads}
        self._facts, self.problems = build_facts(workspace, source, self.files)
        shared = digest(LINKER, self._facts)
        self.wanted = {
            path: digest(shared, path, row["doc_id"], row["outline_hash"]) for path, row in self.files.items()
        }
        marks = store.symbols.rows(["path", "fingerprint", "outline_hash"], f"{here} AND {IS_FILE}")
        self.stored = {row["path"]: row for row in marks}
        self.orphans = (
            store.symbols.values("path", here) | store.edges.values("path", here)
        ) - self.files.keys()
        self.stale = [
            path for path in self.files if self.stored.get(path, {}).get("fingerprint") != self.wanted[path]
        ]

    @cached_property
    def _declarations(self) -> dict[str, list[Declaration]]:
        return {path: load_declarations(text) for path, text in self._outlines("declarations", self.files)}

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._source, self._declarations, self._facts)

    def add_dependents(self) -> None:
        """Makes stale the files that the stale and the deleted ones bear on."""
        if len(self.stale) == len(self.files) or not (self.stale or self.orphans):
            return
        outdated = {*self.stale, *self.orphans}
        linked = self._store.symbols.get(
            [file_id(self._source, p) for p in outdated], ["path", "declarations"]
        )
        before = {path: found for path, found in self._declarations.items() if path not in outdated}
        before |= {row["path"]: load_declarations(row["declarations"]) for row in linked}
        found = fallout(before, self._declarations, self._facts) if self.orphans <= before.keys() else None
        paths = {*self.stale, *found.paths} if found else self.files.keys()
        if found and found.pattern:
            calling = f"{self._here} AND {IS_CODE} AND regexp_like(calls, {quote(found.pattern)})"
            paths |= self._store.documents.values("path", calling)
        self.stale = [path for path in self.files if path in paths]

    def symbol_changes(self, paths: Collection[str]) -> tuple[list[Row], list[Row]]:
        """For the symbols that are declared in these files: the rows to write, and those to delete."""
        paths, stale = set(paths), set(self.stale)
        symbols = list(self._graph.symbols_in(paths)) if paths else []
        sites = {path for symbol in symbols for path, _ in symbol.sites}
        places = {path: load_places(stored) for path, stored in self._outlines("places", sites)}
        texts = dict(self._outlines("declarations", paths))
        stored = {
            row["symbol_id"]: row for row in self._store.symbols.rows(where=self._at(sites | self.orphans))
        }
        rows = (
            self._row(symbol, [places[path][index] for path, index in symbol.sites], texts)
            for symbol in symbols
        )
        differing = [
            row
            for row in rows
            if stored.pop(row["symbol_id"], None) != row or (row["kind"] == FILE and row["path"] in stale)
        ]
        return differing, [
            row for row in stored.values() if row["path"] in paths or row["path"] in self.orphans
        ]

    def edge_changes(self, paths: Collection[str]) -> Iterator[EdgeChange]:
        """A batch of files at a time. An orphan is to have no edges."""
        for part in batches(paths, FILES_AT_A_TIME):
            stored = defaultdict(set)
            found = self._store.edges.arrow(["path", *_EDGE], self._at(part))
            for path, *edge in zip(*(column.to_pylist() for column in found.columns), strict=True):
                stored[path].add(tuple(edge))
            calls = dict(self._outlines("calls", self.files.keys() & part))
            change = EdgeChange([], [], set())
            for path in part:
                linked = self._graph.edges_of(path, load_calls(calls[path])) if path in calls else ()
                edges = {(digest(path, *edge), *edge) for edge in linked}
                if differing := edges ^ stored[path]:
                    here = {"source": self._source, "path": path}
                    change.paths.append(path)
                    change.rows.extend(dict(zip(_EDGE, edge, strict=True), **here) for edge in edges)
                    change.ends.update(end for edge in differing for end in edge[1:3])
            yield change

    def _at(self, paths: Collection[str]) -> str:
        return f"{self._here} AND {one_of('path', paths)}"

    def _outlines(self, column: str, paths: Collection[str]) -> Iterator[tuple[str, str]]:
        for row in self._store.documents.get(
            [self.files[path]["doc_id"] for path in paths], ["path", column]
        ):
            yield row["path"], row[column]

    def _row(self, symbol: Symbol, places: list[Place], declarations: dict[str, str]) -> Row:
        path, is_file = symbol.sites[0][0], symbol.kind == FILE
        return places[0]._asdict() | {
            "symbol_id": symbol.symbol_id,
            "source": self._source,
            "doc_id": self.files[path]["doc_id"],
            "path": path,
            "declared_in": [self.files[other]["doc_id"] for other, _ in symbol.sites[1:]],
            "kind": symbol.kind,
            "name": symbol.name,
            # A header's comment says what a function is for, and so comes first.
            "doc": " ".join(dict.fromkeys(place.doc for place in reversed(places) if place.doc)),
            "fingerprint": self.wanted[path] if is_file else "",
            "declarations": declarations[path] if is_file else "",
            "outline_hash": self.files[path]["outline_hash"] if is_file else "",
        }
