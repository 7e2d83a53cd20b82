"""The things that get a summary, and which others each one reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from noesis_assets.domain.hashing import digest
from noesis_assets.domain.paths import split_path
from noesis_assets.graph.graph import CALLS, CONTAINS, INHERITS, Edge, file_id
from noesis_assets.parsing.outline import CLASS, FILE, FUNCTION, NAMESPACE

Row = dict[str, Any]

ANALYSIS, FOLDER, SOURCE = "analysis", "folder", "source"
SYMBOL_LEVELS = (ANALYSIS, FUNCTION, CLASS, NAMESPACE)
TREE_LEVELS = (FILE, FOLDER, SOURCE)
OWN, CALLER, CALLEE, HUB, BASE, MEMBER = "own analysis", "caller", "callee", "common callee", "base", "member"
MOST_CALLERS = 20


class Input(NamedTuple):
    role: str
    name: str
    node_id: str

    @property
    def is_read(self) -> bool:
        """A function with very many callers is only named."""
        return self.role != HUB


@dataclass(slots=True)
class Node:
    node_id: str
    kind: str
    name: str
    path: str
    doc_id: str = ""
    symbol: Row | None = None
    content: str = ""  # a fingerprint of the document, for a node that reads its text
    inputs: list[Input] = field(default_factory=list)
    holes: list[tuple[int, int]] = field(default_factory=list)  # code that its inputs stand for

    @property
    def is_trivial(self) -> bool:
        return self.symbol is not None and self.symbol["trivial"] is not None


def analysis_id(symbol_id: str) -> str:
    return f"{symbol_id}/{ANALYSIS}"


def symbol_nodes(symbols: list[Row], edges: Iterable[Edge], analyses: bool) -> list[list[Node]]:
    """Levels 1 to 4, in waves that each read only earlier ones. Extraction needs no `analyses`."""
    contents = {row["path"]: row["outline_hash"] for row in symbols if row["kind"] == FILE}
    nodes = {
        row["symbol_id"]: Node(row["symbol_id"], row["kind"], row["name"], row["path"], row["doc_id"], row)
        for row in sorted(symbols, key=lambda row: (row["path"], row["start"]))
        if row["kind"] != FILE
    }
    callers: dict[str, list[Node]] = defaultdict(list)
    for from_id, to_id, kind in set(edges):
        origin, target = nodes.get(from_id), nodes.get(to_id)
        if not origin or not target or origin is target:
            continue
        if kind == CALLS and origin.kind == target.kind == FUNCTION:
            callers[to_id].append(origin)
        elif kind == INHERITS:
            origin.inputs.append(Input(BASE, target.name, to_id))
        elif kind == CONTAINS and (
            origin.kind == NAMESPACE or (origin.kind, target.kind) == (CLASS, FUNCTION)
        ):
            origin.inputs.append(Input(MEMBER, target.name.removeprefix(origin.name).lstrip(":."), to_id))
    _add_neighbours(nodes, callers)
    levels: dict[str, list[Node]] = defaultdict(list)
    for node in nodes.values():
        levels[node.kind].append(node)
        if node.kind == FUNCTION and analyses:
            own = Node(
                analysis_id(node.node_id),
                ANALYSIS,
                node.name,
                node.path,
                node.doc_id,
                node.symbol,
                contents[node.path],
            )
            levels[ANALYSIS].append(own)
            node.inputs.append(Input(OWN, "", own.node_id))
    for node, inner in _nested(nodes.values()):
        if node.kind == CLASS and inner.symbol:
            node.holes.append((inner.symbol["start"], inner.symbol["end"]))
    for node in levels[CLASS]:
        node.content = contents[node.path]
    return [levels[ANALYSIS], levels[FUNCTION], *_in_order(levels[CLASS]), *_in_order(levels[NAMESPACE])]


def tree_nodes(
    source: str, documents: list[Row], symbols: list[Row], settled: Iterable[Row] = ()
) -> list[list[Node]]:
    """Levels 5 and 6, in waves. A document with no text has no summary, nor has a folder of such.

    The `settled` summaries are read by their folders, and get no node.
    """
    files = {
        row["path"]: Node(
            file_id(source, row["path"]),
            FILE,
            "",
            row["path"],
            row["doc_id"],
            None,
            row["outline_hash"] or row["text_hash"],
        )
        for row in sorted(documents, key=lambda row: row["path"])
    }
    open_function = (0, "")
    for row in sorted(symbols, key=lambda row: (row["path"], row["start"], -row["end"])):
        file = files[row["path"]]
        if row["kind"] == FILE:
            file.symbol = row
        elif row["kind"] != NAMESPACE:
            is_inner = open_function[1] == file.path and row["start"] < open_function[0]
            if not is_inner:
                file.holes.append((row["start"], row["end"]))
                open_function = row["end"], file.path
            # A class reads its methods but not the classes in it, which may derive from it.
            if not is_inner or row["kind"] == CLASS:
                file.inputs.append(Input(row["kind"], row["name"], row["symbol_id"]))
    folders: dict[str, Node] = {}
    for child in (*files.values(), *(Node(row["node_id"], row["kind"], "", row["path"]) for row in settled)):
        while child.kind != SOURCE:
            path, name = split_path(child.path)
            is_new = path not in folders
            if is_new:
                folders[path] = Node(digest(source, path, FOLDER), FOLDER if path else SOURCE, "", path)
            folders[path].inputs.append(Input(child.kind, name, child.node_id))
            if not is_new:
                break
            child = folders[path]
    return [list(files.values()), *_in_order(list(folders.values()))]


def _add_neighbours(nodes: dict[str, Node], callers: dict[str, list[Node]]) -> None:
    for callee_id, found in callers.items():
        callee, is_hub = nodes[callee_id], len(found) > MOST_CALLERS
        for caller in found:
            if not caller.is_trivial:
                caller.inputs.append(Input(HUB if is_hub else CALLEE, callee.name, analysis_id(callee_id)))
            if not is_hub and not callee.is_trivial:
                callee.inputs.append(Input(CALLER, caller.name, analysis_id(caller.node_id)))


def _nested(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    """Each class or function with those written directly inside it. Takes them in the text's order."""
    around: list[tuple[Node, int]] = []
    for node in nodes:
        if node.symbol and node.kind != NAMESPACE:
            while around and (around[-1][0].path != node.path or around[-1][1] <= node.symbol["start"]):
                around.pop()
            if around:
                yield around[-1][0], node
            around.append((node, node.symbol["end"]))


def _in_order(nodes: list[Node]) -> Iterator[list[Node]]:
    by_id = {node.node_id: node for node in nodes}
    while True:
        order = TopologicalSorter(
            {n.node_id: sorted(i.node_id for i in n.inputs if i.node_id in by_id) for n in nodes}
        )
        try:
            order.prepare()
            break
        except CycleError as cycle:  # as in a template that derives from its own specialization
            for node in map(by_id.__getitem__, cycle.args[1]):
                node.inputs = [read for read in node.inputs if read.node_id not in cycle.args[1]]
    while ready := order.get_ready():
        yield sorted((by_id[node_id] for node_id in ready), key=lambda node: node.path)
        order.done(*ready)
