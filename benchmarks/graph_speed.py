"""The time and memory that a code graph takes, beside the bare parse of the same files on one core.

python -m benchmarks.graph_speed FOLDER

The graph's time is that of the `documents` and `symbols` stages: reading, parsing, linking and storing.
"""

import argparse
import json
import resource
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import tree_sitter

from benchmarks.measure import noesis, run_python
from noesis_assets.config.home import Home
from noesis_assets.config.source import SyncOptions
from noesis_assets.parsing import reader
from noesis_assets.parsing.languages import LANGUAGES, language_of
from noesis_assets.parsing.matches import grammar_of
from noesis_assets.process import tune_process
from noesis_assets.stages.pipeline import run_stage
from noesis_assets.stages.workspace import Workspace
from tests.support.repos import commit, git


def processor_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def update_graph(home: Path) -> None:
    tune_process()
    with (
        mock.patch.object(reader, "matches", side_effect=reader.matches) as parse,
        Workspace(Home(home)) as workspace,
    ):
        source = workspace.source("code")
        run_stage(workspace, "manifest", source, SyncOptions())
        started, used = time.perf_counter(), processor_seconds()
        counts = [
            run_stage(workspace, stage, source, SyncOptions()).counts for stage in ("documents", "symbols")
        ]
    times = {"seconds": time.perf_counter() - started, "processor": processor_seconds() - used}
    print(json.dumps(times | counts[1] | {"parsed": parse.call_count}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a git repository")
    with tempfile.TemporaryDirectory() as scratch:
        home, clone = Path(scratch), Path(scratch, "clone")
        git(home, "clone", "--quiet", parser.parse_args().folder.resolve(), clone)
        globs = [f"--include=*.{suffix}" for language in LANGUAGES for suffix in language.suffixes.split()]
        noesis(home, "source", "add", "code", clone, "--git", *globs)
        first = run_python("-m", __spec__.name, "--update", home)
        with Workspace(Home(home)) as workspace:
            texts = {
                row["path"]: row["text"].encode() for row in workspace.store.documents.rows(["path", "text"])
            }
        started = time.perf_counter()
        for path, data in texts.items():
            tree_sitter.Parser(grammar_of(language_of(path))).parse(data)
        bare, graph = time.perf_counter() - started, first.report
        lines = sum(data.count(b"\n") for data in texts.values())
        print(f"{len(texts)} files, {lines} lines, {graph['symbols']} symbols, {graph['edges']} edges")
        print(f"bare parse {bare:.1f} s; graph {graph['seconds']:.1f} s, {graph['seconds'] / bare:.1f}x")
        print(f"processor time {graph['processor'] / bare:.1f}x; peak {first.peak_mb:.0f} MB")
        file = clone / sorted(path for path in texts if path.endswith((".c", ".cc", ".cpp")))[0]
        for change, code in (
            ("a comment", "// Added.\n"),
            ("a new function", "int added(void) { return 0; }\n"),
        ):
            file.write_text(file.read_text() + code)
            commit(clone)
            later = run_python("-m", __spec__.name, "--update", home).report
            print(f"a commit with {change}: {later['parsed']} file parsed, {later['seconds']:.1f} s")


if __name__ == "__main__":
    update_graph(Path(sys.argv[2])) if sys.argv[1:2] == ["--update"] else main()
