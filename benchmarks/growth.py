"""How the commands scale with the number of files.

python -m benchmarks.growth [--files 100 10000] [--passages 10] [--real-model]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import Run, median_seconds, noesis, run_python
from tests.support.files import prose
from tests.support.models import ModelServer

REPEATS = 3


def _median(run: Callable[[], Run]) -> str:
    return f"{median_seconds([run() for _ in range(REPEATS)]):.2f}"


def measure(folder: Path, files: int, passages: int, environment: dict[str, str]) -> dict[str, str]:
    home, paths = folder / "home", [folder / f"docs/{n // 100}/{n}.md" for n in range(files)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(prose(path.name, passages))

    def timed(*arguments: str) -> str:
        return _median(lambda: noesis(home, *arguments, environment=environment))

    build = noesis(home, "sync", folder / "docs", environment=environment)
    assert build.report["embedded_texts"] >= files * passages
    idle = timed("sync")
    edits = []
    for path in paths[:REPEATS]:
        path.write_text(f"Edited {path.read_text()}")
        edits.append(noesis(home, "sync", environment=environment))
        assert edits[-1].report["modified"] == 1 <= edits[-1].report["embedded_texts"]
    once = {
        "check": ["check"],
        "check --deep": ["check", "--deep"],
        "export": ["export", folder / "out"],
        "gc": ["gc"],
    }
    return {
        "First build, s": f"{build.seconds:.1f}",
        "First build, peak MB": f"{build.peak_mb:.0f}",
        "Nothing to do, s": idle,
        "`import lancedb`, s": _median(lambda: run_python("-c", "import lancedb")),
        "One edit, s": f"{median_seconds(edits):.2f}",
        "`search`, s": timed("search", "balon kumar"),
        "`status`, s": timed("status"),
        **{
            f"`{name}`, s": f"{noesis(home, *call, environment=environment).seconds:.1f}"
            for name, call in once.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--passages", type=int, default=10, help="in each file")
    parser.add_argument("--real-model", action="store_true", help="instead of an instant one on loopback")
    arguments = parser.parse_args()
    server = ModelServer()
    server.width = 384
    instant = {"NOESIS_EMBEDDING__MODEL": "openai/instant", "NOESIS_EMBEDDING__API_BASE": server.url}
    columns = []
    for files in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(
                measure(Path(folder), files, arguments.passages, {} if arguments.real_model else instant)
            )
    print("| |", " | ".join(f"{files:,} files" for files in arguments.files), "|")
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
