"""Checking that a change of declarations leaves alone every file that is not named as its fallout."""

import json
import re

from noesis_assets.graph.build_files import BuildFacts
from noesis_assets.graph.fallout import fallout
from noesis_assets.graph.graph import Graph


def without(declarations, calls, index):
    """The file without this declaration, and without all that is inside it."""
    places = {0: 0}
    for old, declared in enumerate(declarations):
        if old and old != index and declared.parent in places:
            places[old] = len(places)
    return (
        [declarations[old]._replace(parent=places[declarations[old].parent]) for old in places],
        [(places[caller], *rest) for caller, *rest in calls if caller in places],
    )


def rows_of(files):
    """Takes each path's declarations and calls, and gives its symbols and edges."""
    graph = Graph("s", {path: declarations for path, (declarations, _) in files.items()}, BuildFacts())
    rows = {path: set(graph.edges_of(path, calls)) for path, (_, calls) in files.items()}
    for symbol in graph.symbols_in(files):
        rows[symbol.sites[0][0]].add((*symbol[:3], *(path for path, _ in symbol.sites)))
    return rows


def relinked(before, after):
    """The files that are linked again."""
    old, new = ({path: file[0] for path, file in files.items()} for files in (before, after))
    found = fallout(old, new, BuildFacts())
    if found is None:
        return {*before, *after}
    pattern = re.compile(found.pattern or "(?!)")
    calling = (p for p, (_, calls) in after.items() if pattern.search(json.dumps(calls, ensure_ascii=False)))
    return {*differing(before, after), *found.paths, *calling}


def differing(before, after):
    return {path for path in {*before, *after} if before.get(path) != after.get(path)}
