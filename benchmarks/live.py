"""From a save to searchable by vector: `noesis up` beside CocoIndex's live mode, one after the other.

python -m benchmarks.live FOLDER --peer VENV [--edits 20] [--pause 1]

FOLDER has Markdown files. The one nearest to 46 KB is edited, and so is a file of one line.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.running import INDEX, UP, Probe, running, wait_until_idle


def measure(
    command: list, index: str, arguments: argparse.Namespace, **environment: str
) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        docs = shutil.copytree(arguments.folder, home / "docs")
        large = min(docs.rglob("*.md"), key=lambda file: abs(file.stat().st_size - 46_000))
        (tiny := docs / "tiny.md").write_text("A short note on one line.\n")
        times: dict[str, list[float]] = {}
        with running(command, home, **environment) as process:
            probe = Probe(home / index)
            wait_until_idle(process)
            for file in (large, tiny):
                probe.edit(file)
                edits = times[f"{file.stat().st_size:,} bytes"] = []
                for _ in range(arguments.edits):
                    time.sleep(arguments.pause)
                    edits.append(probe.edit(file))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help="an environment with CocoIndex")
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--pause", type=float, default=1, help="seconds between edits")
    arguments = parser.parse_args()
    app = Path(__file__).with_name("peers") / "cocoindex_app.py"
    peer = [arguments.peer.resolve() / "bin/cocoindex", "update", "--live", "--quiet", app]
    theirs = measure(
        peer, "index", arguments, COCOINDEX_DISABLE_USAGE_TRACKING="1", PYTHONPATH=str(app.parent)
    )
    for size, ours in measure(UP, INDEX, arguments).items():
        own, peer = statistics.median(ours), statistics.median(theirs[size])
        print(f"{size}: Noesis {own:.3f} s, CocoIndex {peer:.3f} s, {own / peer:.2f}x")
        print(f"  slowest: {max(ours):.3f} s and {max(theirs[size]):.3f} s")


if __name__ == "__main__":
    main()
