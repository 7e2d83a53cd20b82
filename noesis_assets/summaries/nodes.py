"""The things that get a summary, each with its inputs."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from noesis_assets.domain.hashing import digest
from noesis_assets.domain.paths import split_path
from noesis_assets.domain.reach import reach
from noesis_assets.graph.graph import file_id
from noesis_assets.parsing.outline import CLASS, FILE, FUNCTION, NAMESPACE
from noesis_assets.summaries.reads import ANALYSIS, OWN, Input, Reads, analysis_id

Row = dict[str, Any]

FOLDER, SOURCE = "folder", "source"
SYMBOL_LEVELS = (ANALYSIS, FUNCTION, CLASS, NAMESPACE)
TREE_LEVELS = (FILE, FOLDER, SOURCE)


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


def symbol_nodes(
    symbols: list[Row], reads: Reads, analyses: bool, only: Container[str] | None = None
) -> list[list[Node]]:
    """Levels 1 to 4, in waves that each read only earlier ones. Extraction needs no `analyses`.

    The `symbols` are all those of their files, even if `only` some get a node.
    """
    contents = {row["path"]: row["outline_hash"] for row in symbols if row["kind"] == FILE}
    in_order = [
        Node(row["symbol_id"], row["kind"], row["name"], row["path"], row["doc_id"], row)
        for row in sorted(symbols, key=lambda row: (row["path"], row["start"]))
        if row["kind"] != FILE
    ]
    nodes = {node.node_id: node for node in in_order if only is None or node.node_id in only}
    for reader, read in reads.inputs_of(nodes.keys()):
        nodes[reader].inputs.append(read)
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
    for node, inner in _nested(in_order):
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

    def read_by(node_id: str) -> list[str]:
        return sorted(read.node_id for read in by_id[node_id].inputs if read.node_id in by_id)

    while True:
        order = TopologicalSorter({node_id: read_by(node_id) for node_id in by_id})
        try:
            order.prepare()
            break
        except CycleError as cycle:  # as in a template that derives from its own specialization
            # All cycles that touch this one go with it, so it does not matter which was found first.
            first = cycle.args[1][0]
            knot = {other for other in reach([first], read_by) if first in reach([other], read_by)}
            for node in map(by_id.__getitem__, knot):
                node.inputs = [read for read in node.inputs if read.node_id not in knot]
    while ready := order.get_ready():
        yield sorted((by_id[node_id] for node_id in ready), key=lambda node: node.path)
        order.done(*ready)
