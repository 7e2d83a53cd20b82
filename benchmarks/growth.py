"""How a first build, a live edit and search change from one size of source to another.

    python -m benchmarks.growth [--files 10000 100000] [--edits 10] [--wear 1000]

Each file has ten passages. The first build gets random vectors, stored under the default model's name, so
that `noesis up` can then go on with the real model.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import lancedb

from benchmarks.measure import noesis, run_python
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
Figures = Iterator[tuple[str, float]]


def write_source(home: Path, files: int) -> None:
    for number in range(files):
        (file := _file(home, number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(prose(number, 10))


def _file(home: Path, number: int) -> Path:
    return home / f"docs/{number // 100}/{number}.md"


def first_build(home: Path) -> Figures:
    build = run_python("-c", BUILD, folder=home)
    yield "First build, s", build.seconds
    yield "First build, peak MB", build.peak_mb


def live_edits(home: Path, files: int, edits: int, wear: int) -> Figures:
    """The edited word is in the first sentence, so the file's summary changes too."""
    summaries = lancedb.connect(home / INDEX, read_consistency_interval=timedelta(0)).open_table("summaries")
    with running(UP, home) as up, Noesis(home) as reader:
        probe = Probe(home / INDEX)
        wait_until_idle(up)
        fresh = _search_ms(reader)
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
        yield "Search on the fresh build, ms", fresh
        yield "Search after those edits, ms", _search_ms(reader)
    assert noesis(home, "status").report["sources"][0]["fresh"]


def _search_ms(reader: Noesis) -> float:
    reader.warm_up()
    times = []
    for number in range(320):  # long enough that a sensor's tick falls on only a few
        started = time.perf_counter()
        assert reader.search(" ".join(paragraph(f"query {number}").split()[:4])).hits
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[20:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument(
        "--edits", type=int, default=10, help="how many are timed until their summary is there"
    )
    parser.add_argument(
        "--wear", type=int, default=1000, help="how many follow, before search is timed again"
    )
    arguments = parser.parse_args()
    for files in arguments.files:
        with tempfile.TemporaryDirectory() as scratch:
            write_source(home := Path(scratch), files)
            for part in first_build(home), live_edits(home, files, arguments.edits, arguments.wear):
                for row, figure in part:
                    print(f"| {files:,} files | {row} | {figure:,.3f} |", flush=True)


if __name__ == "__main__":
    main()
