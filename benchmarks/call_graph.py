"""Precision and recall of the call edges of a C or C++ project, with libclang as the reference.

uv run --group benchmarks python -m benchmarks.call_graph PROJECT

The project needs build/compile_commands.json. An edge is a pair of functions, both in the project, whose
caller libclang compiled. Constructors, destructors and operators are scored apart, since most calls to
them are implicit. Calls that only a macro's expansion holds count against the recall.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import lancedb
from clang.cindex import Cursor, CursorKind, Index, TranslationUnitLoadError

from benchmarks.measure import noesis

NAMED = {CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.FUNCTION_TEMPLATE}
FUNCTIONS = {*NAMED, CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CONVERSION_FUNCTION}

Place = tuple[str, int]
Pair = tuple[Place, Place]


def compiled_calls(root: Path, entry: dict) -> tuple[set[Place], dict[str, Place], set[tuple]]:
    """One translation unit's functions with a body, their places by USR, and the calls in them."""
    arguments = entry.get("arguments") or shlex.split(entry["command"])
    flags = [a for a in arguments[1:] if a.startswith(("-I", "-D", "-std", "-isystem", "-include"))]
    builtin = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    bodies, definitions, calls = set(), {}, set()

    def place(cursor: Cursor) -> Place | None:
        file = cursor.location.file and Path(cursor.location.file.name).resolve()
        return (
            (str(file.relative_to(root)), cursor.location.line)
            if file and file.is_relative_to(root)
            else None
        )

    def visit(cursor: Cursor) -> None:
        for child in cursor.get_children():
            if not (caller := place(child)):
                continue
            if child.kind not in FUNCTIONS or not child.is_definition():
                visit(child)
                continue
            for inner in child.walk_preorder():
                if inner.kind in FUNCTIONS and inner.is_definition() and (body := place(inner)):
                    bodies.add(body)
                    definitions[inner.get_usr()] = body
                target = inner.referenced if inner.kind == CursorKind.CALL_EXPR else None
                if target is not None and target.kind in FUNCTIONS and (declared := place(target)):
                    is_named = target.kind in NAMED and not target.spelling.startswith("operator")
                    calls.add((place(inner) or caller, target.get_usr(), declared, is_named))

    # Some of gcc's own headers give clang errors, and after twenty it would stop instantiating templates.
    flags += ["-isystem", builtin, "-ferror-limit=0"]
    try:
        visit(Index.create().parse(entry["file"], flags).cursor)
    except (TranslationUnitLoadError, ValueError) as error:
        print(f"libclang could not read {entry['file']}: {error}")
    return bodies, definitions, calls


def reference(root: Path) -> tuple[set[Place], dict[Pair, bool]]:
    """The compiled functions, and for each call its site, its target and whether that is a named one."""
    entries = {e["file"]: e for e in json.loads((root / "build/compile_commands.json").read_bytes())}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        units = list(pool.map(partial(compiled_calls, root), entries.values()))
    anywhere = {usr: place for _, definitions, _ in units for usr, place in definitions.items()}
    calls = {
        (site, definitions.get(usr) or anywhere.get(usr, declared)): is_named
        for _, definitions, found in units
        for site, usr, declared, is_named in found
    }
    return {place for bodies, _, _ in units for place in bodies}, calls


def score(symbols: list[dict], edges: list[dict], bodies: set[Place], calls: dict[Pair, bool]) -> dict:
    """Returns our edges and libclang's, as sets of pairs, by what is called."""
    at: dict[Place, str] = {}
    functions = {row["symbol_id"]: row for row in symbols if row["kind"] == "function"}
    for row in sorted(functions.values(), key=lambda row: row["start_line"] - row["end_line"]):
        at |= {
            (row["path"], line): row["symbol_id"] for line in range(row["start_line"], row["end_line"] + 1)
        }
    theirs, ours = defaultdict(set), defaultdict(set)
    for (site, target), is_named in calls.items():
        # A function that we did not find keeps its place for a name, and so counts as missed.
        theirs[is_named].add((at.get(site, site), at.get(target, target)))
    compiled = {at.get(place) for place in bodies}
    for edge in edges:
        if edge["kind"] == "calls" and edge["from_id"] in compiled and edge["to_id"] in functions:
            *scopes, name = functions[edge["to_id"]]["name"].split("::")
            is_named = [name] != scopes[-1:] and not name.startswith(("~", "operator"))
            ours[is_named].add((edge["from_id"], edge["to_id"]))
    return {
        "named functions and methods": (ours[True], theirs[True]),
        "constructors, destructors and operators": (ours[False], theirs[False]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    root = parser.parse_args().project.resolve()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        noesis(home, "source", "add", "code", root, "--mode", "archive", "--exclude", "/build/")
        noesis(home, "sync")
        index = lancedb.connect(noesis(home, "status").report["uri"])
        symbols, edges = (index.open_table(name).to_arrow().to_pylist() for name in ("symbols", "edges"))
    for kind, (ours, theirs) in score(symbols, edges, *reference(root)).items():
        if ours and theirs:
            right = len(ours & theirs)
            precision, recall = right / len(ours), right / len(theirs)
            print(f"{kind}: {len(theirs)} edges, precision {precision:.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    main()
