"""Noesis, CocoIndex and LangChain in turn on the same work: medians, ratios and peak memory.

python -m benchmarks.compare INPUT --peers VENV [--rows build edit small many commits] [--repeats 3]

INPUT is a folder of Markdown or text, or for `commits` a git repository. Small files are made of its
paragraphs. VENV needs cocoindex[lancedb], sentence-transformers, greenlet and the packages
langchain-classic, -community, -huggingface and -text-splitters, with compiled bytecode. Times are of whole
processes.
"""

import argparse
import json
import shutil
import sys
import tempfile
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import lancedb

from benchmarks.measure import Run, median_seconds, run_python
from benchmarks.running import INDEX, UP, running, wait_until_idle
from tests.support.repos import git

_APPS = Path(__file__).with_name("peers").resolve()
OURS, DEFAULTS, COCOINDEX, LANGCHAIN = NAMES = "Noesis", "with summaries", "CocoIndex", "LangChain"
Files = dict[str, str]


@dataclass
class Tool:
    name: str
    folder: Path
    python: Path

    @property
    def environment(self) -> dict[str, str]:
        return {
            "NOESIS_SUMMARIES__ENABLED": json.dumps(self.name == DEFAULTS),
            "COCOINDEX_DISABLE_USAGE_TRACKING": "1",
        }

    def sync(self, *options: str) -> Run:
        is_ours = self.name in (OURS, DEFAULTS)
        app = _APPS / f"{'noesis' if is_ours else self.name.lower()}_app.py"
        command = (
            ["-m", "noesis_assets", "sync", "docs", "--json"] if is_ours and not options else [app, *options]
        )
        python = sys.executable if is_ours else self.python
        return run_python(*command, environment=self.environment, python=python, folder=self.folder)

    def edit(self, path: str) -> Run:
        file = self.folder / "docs" / path
        words = file.read_text().split(" ")
        words[len(words) // 2] = f"w{uuid.uuid4().hex[:7]}"
        file.write_text(" ".join(words))
        return self.sync()


class Comparison:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._input, self._repeats = arguments.input.resolve(), arguments.repeats
        self._python, self._names = arguments.peers.resolve() / "bin/python", arguments.tools
        self._many = arguments.many

    def build(self) -> None:
        files = self._real_files(300)
        with self._tools(files) as tools:
            runs, searchable = {}, {}
            for tool in tools:
                with _watching_keywords(tool.folder / INDEX, len(files)) as found:
                    runs[tool.name] = tool.sync()
                searchable[tool.name] = found[0] if found else runs[tool.name].seconds
            show(
                f"First build, {len(files)} real files, s", {name: run.seconds for name, run in runs.items()}
            )
            show("The same, until searchable by keyword, s", searchable)
            show("The same, peak MB", {name: run.peak_mb for name, run in runs.items()})

    def edit(self) -> None:
        files = self._real_files(100)
        with self._tools(files) as tools:
            for tool in tools:
                tool.sync()
            self._edits(tools, sorted(files, key=lambda path: len(files[path]))[len(files) // 2], len(files))

            def move(tool: Tool) -> Run:
                (target := tool.folder / "docs" / uuid.uuid4().hex).mkdir()
                for path in list(files)[:50]:
                    next((tool.folder / "docs").rglob(path)).rename(target / path)
                return tool.sync()

            runs = self._medians("50 files moved, s", tools, move)
            show(
                "The same, texts embedded",
                {name: found[0].report["embedded_texts"] for name, found in runs.items()},
            )

    def small(self) -> None:
        files = self._small_files(10_000)
        with self._tools(files) as tools:
            for tool in tools:
                tool.sync()
            self._medians("Nothing changed, 10,000 files, s", tools, Tool.sync)
            self._edits(tools, next(iter(files)), len(files))

    def many(self) -> None:
        with self._tools(self._small_files(self._many)) as tools:
            runs = {tool.name: tool.sync("--free") for tool in tools}
            show(
                f"First build, {self._many:,} small files, free embedder, s",
                {n: run.seconds for n, run in runs.items()},
            )
            show("The same, peak MB", {name: run.peak_mb for name, run in runs.items()})

    def commits(self) -> None:
        commits = git(self._input, "rev-list", "--first-parent", "--reverse", "-101", "HEAD").split()
        characters = {}
        with self._tools({}) as tools:
            for tool in tools:
                git(tool.folder, "clone", "--quiet", "--bare", "--shared", self._input, "repository")
                for name, value in (("core.bare", "false"), ("core.sparseCheckout", "true")):
                    git(tool.folder / "repository", "config", name, value)
                (tool.folder / "repository/info/sparse-checkout").write_text(_TEXT_ONLY)
                characters[tool.name] = tool.sync("--free", *commits).report["characters"]
        show(f"Characters embedded over {len(commits) - 1} commits of {self._input.name}", characters)

    def _edits(self, tools: list[Tool], path: str, files: int) -> None:
        runs = self._medians(f"One edit, {files:,} files, s", tools, lambda tool: tool.edit(path))
        assert all(run.report["embedded_texts"] for found in runs.values() for run in found)
        for tool in (tool for tool in tools if tool.name in (OURS, DEFAULTS)):
            with running(UP, tool.folder, **tool.environment) as up:
                wait_until_idle(up)
                runs[tool.name] = [(tool.edit(path), wait_until_idle(up))[0] for _ in range(self._repeats)]
        show(
            "The same while `noesis up` runs, s",
            {name: median_seconds(found) for name, found in runs.items()},
        )

    def _medians(self, row: str, tools: list[Tool], work: Callable[[Tool], Run]) -> dict[str, list[Run]]:
        rounds = [[work(tool) for tool in tools] for _ in range(self._repeats)]
        runs = {tool.name: list(found) for tool, found in zip(tools, zip(*rounds, strict=True), strict=True)}
        show(row, {name: median_seconds(found) for name, found in runs.items()})
        return runs

    def _real_files(self, count: int) -> Files:
        """A sample that does not depend on the order of the folder."""
        found = (
            f
            for f in self._input.rglob("*")
            if f.suffix in (".md", ".rst", ".txt") and f.stat().st_size > 200
        )
        sample = sorted(found, key=lambda file: zlib.crc32(str(file.relative_to(self._input)).encode()))[
            :count
        ]
        return {f"doc{number}{file.suffix}": file.read_text() for number, file in enumerate(sample)}

    def _small_files(self, count: int) -> Files:
        paragraphs = cycle(
            p for text in self._real_files(1000).values() for p in text.split("\n\n") if 80 < len(p) < 300
        )
        return {f"{n // 100}/{n}.md": f"Note {n}: {next(paragraphs)}\n" for n in range(count)}

    @contextmanager
    def _tools(self, files: Files) -> Iterator[list[Tool]]:
        with tempfile.TemporaryDirectory() as scratch:
            (first := Path(scratch, "files")).mkdir()
            for path, text in files.items():
                (first / path).parent.mkdir(exist_ok=True)
                (first / path).write_text(text)
            tools = [
                Tool(name, Path(scratch, str(number)), self._python)
                for number, name in enumerate(self._names)
            ]
            for tool in tools:
                shutil.copytree(first, tool.folder / "docs")
            yield tools


# All three get the same files: no lock files, pictures or hidden folders, which only Noesis would leave out.
_TEXT_ONLY = "".join(f"*.{suffix}\n" for suffix in ("md", "rst", "c", "cc", "h", "py", "rs")) + "!.*/**\n"


@contextmanager
def _watching_keywords(index: Path, files: int) -> Iterator[list[float]]:
    """The list gets the seconds until Noesis's table has passages of every file."""
    found, started, done = [], time.perf_counter(), threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            if (index / "chunks.lance/data").exists():
                paths = (
                    lancedb.connect(index)
                    .open_table("chunks")
                    .search()
                    .select(["path"])
                    .limit(None)
                    .to_arrow()
                )
                if len(paths["path"].unique()) == files:
                    return found.append(time.perf_counter() - started)
        return None

    threading.Thread(target=watch).start()
    try:
        yield found
    finally:
        done.set()


def show(row: str, values: dict[str, float]) -> None:
    best = min((values[name] for name in (COCOINDEX, LANGCHAIN) if name in values), default=0)
    cells = [f"{value:.3g}" if value < 100 else f"{value:,.0f}" for value in values.values()]
    print(f"| {row} | {' | '.join(cells)} | {f'{values[OURS] / best:.2f}' if best else ''} |", flush=True)


def main() -> None:
    rows = ["build", "edit", "small", "many", "commits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--peers", type=Path, required=True, help="the peers' environment")
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows[:-1])
    parser.add_argument("--tools", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--repeats", type=int, default=3, help="a first build is timed once")
    parser.add_argument("--many", type=int, default=100_000, help="files in the row of that name")
    arguments = parser.parse_args()
    print(f"| Work | {' | '.join(arguments.tools)} | Noesis / best peer |")
    for row in arguments.rows:
        getattr(Comparison(arguments), row)()


if __name__ == "__main__":
    main()
