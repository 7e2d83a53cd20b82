"""How a first build, a live edit and search change from one size of source to another.

    python -m benchmarks.growth [--files 10000 100000] [--builds 3] [--edits 10] [--wear 1000] [--code 0]

Each file has ten passages. The first build gets random vectors, stored under the default model's name, so
that `noesis up` can then go on with the real model.
"""

import argparse
import math
import shutil
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import lancedb

from benchmarks import modules
from benchmarks.measure import Run, noesis, run_python
from benchmarks.running import INDEX, UP, Probe, running, wait_for, wait_until_idle
from noesis_assets import Noesis
from tests.support.files import paragraph, prose

BUILD = """
import numpy as np
from noesis_assets.process import tune_process
tune_process()
from noesis_assets import Noesis, OwnEmbedder
from noesis_assets.config.settings import DEFAULT_MODEL

def embed(texts, random=np.random.default_rng(0)):
    vectors = random.random((len(texts), 384), dtype=np.float32) - 0.5
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

with Noesis(".", embedder=OwnEmbedder(DEFAULT_MODEL, embed, batch_size=4096)) as noesis:
    assert noesis.sync("docs").complete
"""
_QUERIES = 200  # enough that a sensor's tick falls on only a few
Figures = Iterator[tuple[str, float]]


def write_source(home: Path, files: int) -> None:
    for number in range(files):
        (file := _file(home, number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(prose(number, 10))


def _file(home: Path, number: int) -> Path:
    return home / f"docs/{number // 100}/{number}.md"


def first_build(home: Path) -> Run:
    shutil.rmtree(home / ".noesis", ignore_errors=True)
    return run_python("-c", BUILD, folder=home)


def first_builds(homes: dict[int, Path], rounds: int) -> None:
    """The sizes take turns, since a machine's speed drifts."""
    builds = {files: [] for files in homes}
    for _ in range(rounds):
        for files, home in homes.items():
            builds[files].append(build := first_build(home))
            _show(files, "A first build, s", build.seconds)
    for files, own in builds.items():
        _show(files, "First build, median s", statistics.median(build.seconds for build in own))
        _show(files, "First build, peak MB", max(build.peak_mb for build in own))


def live_edits(home: Path, files: int, edits: int, wear: int) -> Figures:
    """The edited word is in the first sentence, so the file's summary changes too."""
    summaries = _summaries(home)
    fresh = shutil.copytree(home, home.with_suffix(".fresh"))
    with running(UP, home) as up, Noesis(home) as reader, Noesis(fresh) as fresh_reader:
        probe = Probe(home / INDEX)
        wait_until_idle(up)
        ids = {row["path"]: row["doc_id"] for row in reader.documents()}

        def edit(number: int, summarized: bool) -> tuple[float, float]:
            file, started = _file(home, number * 7919 % files), time.perf_counter()
            own = f"doc_id = '{ids[str(file.relative_to(home / 'docs'))]}'"
            searchable = probe.edit(file, 3, own)
            done = f"{own} AND contains(text, '{file.read_text().split()[3]}') AND vector IS NOT NULL"
            wait_for(lambda: not summarized or summaries.count_rows(done), 0.05)
            return searchable, time.perf_counter() - started

        times = [(edit(number, summarized=True), time.sleep(2))[0] for number in range(edits)]
        yield "A live edit until searchable by vector, s", statistics.median(t[0] for t in times)
        yield "The same until its summary is, s", statistics.median(t[1] for t in times)
        worn = [edit(edits + number, summarized=False)[0] for number in range(wear)]
        wait_until_idle(up)
        yield f"{wear:,} edits in a row, median s", statistics.median(worn)
        yield "The same, slowest s", max(worn)
        rows = "Search on a copy of the fresh build, ms", "Search after those edits, ms"
        yield from zip(rows, _search_ms(fresh_reader, reader), strict=True)
    assert noesis(home, "status").report["sources"][0]["fresh"]


def code_edits(home: Path, count: int, edits: int) -> Figures:
    """Of one of `count` modules, until its summary is searchable by vector."""
    summaries = _summaries(home)
    with running(UP, home) as up:

        def edit(change: Callable[[Path, str], None], number: int) -> float:
            path, word = modules.path_of(number * 7919 % count), f"w{uuid.uuid4().hex[:7]}"
            wait_until_idle(up)
            started = time.perf_counter()
            change(home / "docs" / path, word)
            done = f"path = '{path}' AND contains(text, '{word}') AND vector IS NOT NULL"
            wait_for(lambda: summaries.count_rows(done), 0.2)
            return time.perf_counter() - started

        for row, change in modules.EDITS.items():
            yield f"{row}, until its summary, s", statistics.median(edit(change, n) for n in range(edits))
        wait_until_idle(up)
    assert noesis(home, "status").report["sources"][0]["fresh"]


def _summaries(home: Path) -> lancedb.Table:
    return lancedb.connect(home / INDEX, read_consistency_interval=timedelta(0)).open_table("summaries")


def _search_ms(*readers: Noesis) -> list[float]:
    """They take turns at each query. A first round brings both stores into the system's file cache."""
    queries = [" ".join(paragraph(f"query {number}").split()[:4]) for number in range(_QUERIES)]
    times = [[] for _ in readers]
    for query in queries * 2:
        for reader, own in zip(readers, times, strict=True):
            started = time.perf_counter()
            assert reader.search(query).hits
            own.append(time.perf_counter() - started)
    return [1000 * statistics.median(own[_QUERIES:]) for own in times]


def _show(files: int, row: str, figure: float) -> None:
    print(f"| {files:,} files | {row} | {figure:,.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--builds", type=int, default=3, help="how many first builds of each size")
    parser.add_argument(
        "--edits", type=int, default=10, help="how many are timed until their summary is there"
    )
    parser.add_argument(
        "--wear", type=int, default=1000, help="how many follow, before search is timed again"
    )
    parser.add_argument(
        "--code", type=float, default=0, help="the share of files that are Python, which then get the edits"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        homes = {files: Path(scratch, str(files)) for files in arguments.files}
        code = {files: math.ceil(files * arguments.code) for files in homes}
        for files, home in homes.items():
            write_source(home, files - code[files])
            modules.write_package(home / "docs", code[files])
        first_builds(homes, arguments.builds)
        for files, home in homes.items():
            for row, figure in (
                code_edits(home, code[files], arguments.edits)
                if arguments.code
                else live_edits(home, files, arguments.edits, arguments.wear)
            ):
                _show(files, row, figure)


if __name__ == "__main__":
    main()
