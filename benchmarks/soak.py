"""`noesis up` through many edits: its memory along the way, and its processor time when idle.

python -m benchmarks.soak [--edits 5000]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.measure import noesis
from benchmarks.running import INDEX, UP, Probe, processor_share, running, wait_until_idle
from tests.support.files import prose

_FILES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=5000)
    edits = parser.parse_args().edits
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        (home / "docs").mkdir()
        files = [home / f"docs/{n}.md" for n in range(_FILES)]
        for file in files:
            file.write_text(f"A note to edit as often as we like.\n\n# More\n\n{prose(file.name)}")
        with running(UP, home) as up:
            probe = Probe(home / INDEX)
            wait_until_idle(up)
            (follower,) = (child for child in up.children() if child.cmdline()[-1].endswith("follower"))
            dagster = [child for child in up.children(recursive=True) if child != follower]
            shares = processor_share(dagster, 30), processor_share([up, follower], 10)
            print("idle: Dagster {:.1%} of a core, the watcher {:.1%}".format(*shares), flush=True)
            for done in range(edits // 10, edits + 1, edits // 10):
                times = [probe.edit(files[n % _FILES], word=3) for n in range(edits // 10)]
                own, other = (process.memory_info().rss / 1e6 for process in (up, follower))
                print(
                    f"{done} edits: watcher {own:.0f} MB, follower {other:.0f} MB, "
                    f"median {statistics.median(times):.3f} s",
                    flush=True,
                )
            wait_until_idle(up)
        assert noesis(home, "check", "--deep").report["passed"]


if __name__ == "__main__":
    main()
