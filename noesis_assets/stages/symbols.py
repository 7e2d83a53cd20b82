"""The symbols stage: the code graph, linked from the outlines that were stored with the documents."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.batching import batches
from noesis_assets.domain.hashing import digest, digest_set
from noesis_assets.domain.results import StageResult
from noesis_assets.graph.graph import Graph, Symbol
from noesis_assets.parsing.outline import FILE, Place, load_calls, load_declarations, load_places
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.build_facts import build_facts
from noesis_assets.stages.journal import GRAPH, TEXT, Journal
from noesis_assets.stages.versions import LINKER
from noesis_assets.stages.workspace import Workspace

IS_CODE = "interface != ''"
IS_FILE = equals("kind", FILE)
_FILES_AT_A_TIME = 1000


class GraphPlan:
    """A file's rows are current when its own outline and every file's declarations are as they were.

    So an edit inside a body redoes that file's edges, and a symbol that comes or goes redoes everyone's.
    """

    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._store = store = workspace.store
        self._source = source.name
        self._here = here = equals("source", source.name)
        heads = store.documents.rows(["doc_id", "path", "interface", "outline_hash"], f"{here} AND {IS_CODE}")
        self.files = {row["path"]: row for row in heads}
        self._facts, self.problems = build_facts(workspace, source, self.files)
        shared = digest(
            LINKER, self._facts, digest_set(f"{path} {row['interface']}" for path, row in self.files.items())
        )
        self.wanted = {
            path: digest(shared, row["doc_id"], row["outline_hash"]) for path, row in self.files.items()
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
    def _graph(self) -> Graph:
        files = {
            path: load_declarations(stored) for path, stored in self._outlines("declarations", self.files)
        }
        return Graph(self._source, files, self._facts)

    def symbol_changes(self, paths: Collection[str]) -> tuple[list[Row], list[Row]]:
        """For the symbols that are declared in these files: the rows to write, and those to delete."""
        paths = set(paths)
        symbols = (
            [s for s in self._graph.symbols if any(path in paths for path, _ in s.sites)] if paths else []
        )
        sites = {path for symbol in symbols for path, _ in symbol.sites}
        places = {path: load_places(stored) for path, stored in self._outlines("places", sites)}
        stored = {
            row["symbol_id"]: row for row in self._store.symbols.rows(where=self._at(sites | self.orphans))
        }
        rows = (
            self._row(symbol, [places[path][index] for path, index in symbol.sites]) for symbol in symbols
        )
        differing = [row for row in rows if stored.pop(row["symbol_id"], None) != row]
        return differing, [
            row for row in stored.values() if row["path"] in paths or row["path"] in self.orphans
        ]

    def edge_changes(self, paths: Collection[str]) -> Iterator[tuple[list[str], list[Row]]]:
        """Batches of those files whose edges differ, with all their edges."""
        for part in batches(paths, _FILES_AT_A_TIME):
            stored = defaultdict(set)
            found = self._store.edges.arrow(["path", "edge_id", "from_id", "to_id", "kind"], self._at(part))
            for path, *edge in zip(*(column.to_pylist() for column in found.columns), strict=True):
                stored[path].add(tuple(edge))
            differing: list[str] = []
            rows: list[Row] = []
            for path, calls in self._outlines("calls", part):
                edges = {
                    (digest(path, *edge), *edge) for edge in self._graph.edges_of(path, load_calls(calls))
                }
                if edges != stored[path]:
                    differing.append(path)
                    rows += (
                        {
                            "edge_id": e[0],
                            "from_id": e[1],
                            "to_id": e[2],
                            "kind": e[3],
                            "source": self._source,
                            "path": path,
                        }
                        for e in edges
                    )
            yield differing, rows

    def _at(self, paths: Collection[str]) -> str:
        return f"{self._here} AND {one_of('path', paths)}"

    def _outlines(self, column: str, paths: Collection[str]) -> Iterator[tuple[str, str]]:
        for row in self._store.documents.get(
            [self.files[path]["doc_id"] for path in paths], ["path", column]
        ):
            yield row["path"], row[column]

    def _row(self, symbol: Symbol, places: list[Place]) -> Row:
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
            "outline_hash": self.files[path]["outline_hash"] if is_file else "",
        }


def reconcile_symbols(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    """A file's row loses its fingerprint with the first write, and gets the new one with the last."""
    if options.prose is not None:
        return StageResult()
    store, here = workspace.store, equals("source", source.name)
    plan = GraphPlan(workspace, source)
    stale = list(plan.files) if options.rehash else plan.stale
    result = StageResult(problems=plan.problems)
    changed = _mend(workspace, plan, stale, here) if stale or plan.orphans else set()
    for path in changed & plan.files.keys():
        file = plan.files[path]
        if plan.stored.get(path, {}).get("outline_hash") != file["outline_hash"]:
            journal.note_part(file["doc_id"], path, GRAPH, "its code is new or changed", TEXT)
        else:
            journal.note_part(file["doc_id"], path, GRAPH, "a declaration that it uses came, went or changed")
    result.counts.update(files_linked=len(stale), files_changed=len(changed))
    result.counts.update(symbols=store.symbols.count(here), edges=store.edges.count(here))
    return result


def _mend(workspace: Workspace, plan: GraphPlan, stale: list[str], here: str) -> set[str]:
    store = workspace.store
    rows, gone = plan.symbol_changes(stale)
    changed = {row["path"] for row in (*rows, *gone) if row["kind"] != FILE}
    unmarked = [row | {"fingerprint": ""} for row in rows]
    if store.symbols.count(here):
        store.symbols.upsert(
            unmarked, one_of("symbol_id", (row["symbol_id"] for row in gone)) if gone else None
        )
    else:
        store.symbols.append(unmarked)
    store.edges.delete(f"{here} AND {one_of('path', plan.orphans)}")
    with workspace.progress("Linking", len(stale)) as advance:
        for paths, edges in plan.edge_changes(stale):
            if paths:
                store.edges.replace(f"{here} AND {one_of('path', paths)}", edges)
            changed.update(paths)
            advance(_FILES_AT_A_TIME)
    store.symbols.upsert([row for row in rows if row["kind"] == FILE])
    return changed
