"""The summaries as a tree: sources, folders, files, classes and functions."""

import os
from collections import defaultdict
from pathlib import Path

from noesis_assets.domain.errors import NotFound, UsageError
from noesis_assets.domain.paths import split_path
from noesis_assets.graph.graph import CONTAINS
from noesis_assets.parsing.outline import FILE, NAMESPACE
from noesis_assets.resources.store.sql import all_of, equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row
from noesis_assets.retrieval.code import find_symbols, in_order
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.nodes import FOLDER, SOURCE, TREE_LEVELS

_COLUMNS = [
    "node_id",
    "doc_id",
    "source",
    "kind",
    "path",
    "name",
    "text",
    "writer",
    "stale",
    "start_line",
    "end_line",
]


def summary_trees(workspace: Workspace, reference: str | None, depth: int, scope: str | None) -> list[Row]:
    """Each has its `children`, down to `depth` levels. With no `reference`, there is one for each source."""
    store = workspace.require_index()
    trees = _roots(workspace, reference, scope)
    if not trees and not store.summaries.count(scope):
        raise UsageError("There are no summaries: see that summaries.enabled is true, and run `noesis sync`.")
    if not trees:
        raise NotFound(f"There is no summary of {reference}: give a source, a path in one, or a symbol.")
    return _grown(store, trees, depth)


def summaries_at(workspace: Workspace, source: str | None, path: str, depth: int) -> list[Row]:
    """Like `summary_trees`, for an indexed path alone. It never looks at the disk, and may find nothing."""
    if not workspace.layout.exists():
        return []
    where = all_of(source and equals("source", source), equals("path", path), one_of("kind", TREE_LEVELS))
    return _grown(workspace.store, in_order(workspace.store.summaries.rows(_COLUMNS, where)), depth)


def _grown(store: Store, trees: list[Row], depth: int) -> list[Row]:
    level = trees
    for remaining in range(depth, -1, -1):
        children = _children(store, level) if remaining else {}
        for row in level:
            row["children"] = children.get(row.pop("node_id"), [])
        level = [child for row in level for child in row["children"]]
    return trees


def _roots(workspace: Workspace, reference: str | None, scope: str | None) -> list[Row]:
    summaries = workspace.store.summaries
    if not reference:
        return in_order(summaries.rows(_COLUMNS, all_of(scope, equals("kind", SOURCE))))
    prefix, _, rest = reference.partition(":")
    on_disk = Path(os.path.realpath(reference.replace("\0", "")))
    readings = [
        equals("path", reference),
        equals("path", reference.removeprefix("./").rstrip("/") or "/"),
        equals("doc_id", reference) + f" AND {equals('kind', FILE)}",
        _at(prefix, rest.rstrip("/")),
        *(
            _at(source.name, "/".join(on_disk.relative_to(source.root).parts))
            for source in workspace.sources.values()
            if on_disk.is_relative_to(source.root)
        ),
    ]
    for where in readings:
        if rows := summaries.rows(_COLUMNS, all_of(scope, where, one_of("kind", TREE_LEVELS))):
            return in_order(rows)
    symbols = find_symbols(workspace.store, reference, scope)
    return in_order(summaries.rows(_COLUMNS, one_of("node_id", (row["symbol_id"] for row in symbols))))


def _at(source: str, path: str) -> str:
    return f"{equals('source', source)} AND {equals('path', path)}"


def _children(store: Store, parents: list[Row]) -> dict[str, list[Row]]:
    children = defaultdict(list)
    folders = {
        (row["source"], row["path"]): row["node_id"] for row in parents if row["kind"] in (FOLDER, SOURCE)
    }
    if folders:
        where = f"{one_of('source', {source for source, _ in folders})} AND {one_of('kind', (FILE, FOLDER))}"
        for row in sorted(
            store.summaries.rows(_COLUMNS, where), key=lambda row: (row["kind"] == FILE, row["path"])
        ):
            if parent := folders.get((row["source"], split_path(row["path"])[0])):
                children[parent].append(row)
    kinds = {row["node_id"]: row["kind"] for row in parents if row["kind"] not in (FOLDER, SOURCE)}
    holders = defaultdict(list)
    for edge in store.edges.rows(
        ["from_id", "to_id"], f"{equals('kind', CONTAINS)} AND {one_of('from_id', kinds)}"
    ):
        holders[edge["to_id"]].append(edge["from_id"])
    for row in in_order(store.summaries.rows(_COLUMNS, one_of("node_id", holders))):
        for holder in holders[row["node_id"]]:
            if (kinds[holder], row["kind"]) != (FILE, NAMESPACE):  # that spans many files
                children[holder].append(dict(row))
    return children
