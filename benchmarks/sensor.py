"""The filesystem sensor: from a save to searchable by vector with no watcher, and a tick over many files.

python -m benchmarks.sensor [--edits 10] [--files 100000]
"""

import argparse
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.measure import noesis
from benchmarks.running import INDEX, Probe, running
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.sensors import look
from tests.support.daemon import Daemon
from tests.support.world import World


def latencies(home: Path, edits: int) -> list[float]:
    docs = shutil.copytree(Path(__file__).parent.parent / "data/handbook", home / "docs")
    noesis(home, "sync", docs)
    command = [sys.executable, "-m", "dagster", "dev", "-m", "noesis_assets.definitions", "--port", "0"]
    with running(command, home, DAGSTER_HOME=str(home / ".noesis/dagster")):
        probe, times = Probe(home / INDEX), []
        for _ in range(edits + 1):
            times.append(probe.edit(docs / "README.md"))
            time.sleep(
                random.uniform(3, 8)
            )  # past the end of the run, and to any point of the daemon's round
    return times[1:]


def ticks(folder: Path, files: int) -> dict[str, float]:
    world, times = World(folder), {}
    world.configure_source(mode="archive")
    for n in range(files):
        world.write(f"{n // 100}/{n}.txt", f"note {n}")
    world.cli("sync")
    with open_instance(world.workspace().home) as instance, mock.patch.object(look, "_REST", 0):
        for name, runs in (("nothing changed", 0), ("one edit", 1)):
            started = time.perf_counter()
            assert len(Daemon(world, instance).tick()) == runs
            times[name] = time.perf_counter() - started
            world.write("0/0.txt", "edited")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=10)
    parser.add_argument("--files", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        times = latencies(Path(home), arguments.edits)
    print(f"save to searchable: median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")
    with tempfile.TemporaryDirectory() as folder:
        for name, seconds in ticks(Path(folder), arguments.files).items():
            print(f"a tick over {arguments.files:,} files, {name}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
