"""Programs that keep an index fresh, and the time from a save until their table holds its vector."""

import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import lancedb
import psutil

NOESIS = [sys.executable, "-m", "noesis_assets"]
UP = [*NOESIS, "up", "docs", "--port", "0", "--dagster-port", "0"]
INDEX = ".noesis/store/default/index"


@contextmanager
def running(command: list[str | Path], folder: Path, **environment: str) -> Iterator[psutil.Process]:
    with open(folder / "log", "w") as log:
        process = psutil.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=subprocess.STDOUT
        )
    try:
        yield process
    finally:
        family = [process, *process.children(recursive=True)]
        process.send_signal(signal.SIGTERM)
        for member in psutil.wait_procs(family, 10)[1]:
            member.kill()


def address_of(folder: Path) -> str:
    """Of the `noesis up` that runs there."""
    wait_for(lambda: "/#key=" in (folder / "log").read_text(), 0.1)
    return (folder / "log").read_text().partition("/#key=")[0].split()[-1]


def processor_share(processes: list[psutil.Process], seconds: float) -> float:
    """How much of one core they use together."""

    def used() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running())

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def wait_until_idle(process: psutil.Process) -> None:
    wait_for(lambda: 0 <= processor_share([process, *process.children(recursive=True)], 5) < 0.15, 0)


class Probe:
    """An outside reader of a `chunks` table. It queries only after a commit, to stay out of the way."""

    def __init__(self, index: Path) -> None:
        self._hint = index / "chunks.lance/_versions/latest_version_hint.json"
        wait_for(self._hint.exists, 0.1)
        self._table = lancedb.connect(index, read_consistency_interval=timedelta(0)).open_table("chunks")

    def edit(self, file: Path, word: int | None = None, within: str = "true") -> float:
        """Replaces a word, by default the middle one, and returns the seconds until it is searchable."""
        new, words = f"w{uuid.uuid4().hex[:7]}", file.read_text().split(" ")
        words[word or len(words) // 2] = new
        started = time.perf_counter()
        file.write_text(" ".join(words))
        return self.wait_for(new, within) - started

    def wait_for(self, word: str, within: str = "true") -> float:
        """When the commit was noticed that made the word searchable by vector."""
        seen = None
        while True:
            wait_for(lambda: self._version() != seen, 0.001)  # noqa: B023
            noticed, seen = time.perf_counter(), self._version()
            if self._table.count_rows(f"{within} AND contains(text, '{word}') AND vector IS NOT NULL"):
                return noticed if self._version() == seen else time.perf_counter()

    def _version(self) -> bytes:
        with suppress(FileNotFoundError):
            return self._hint.read_bytes()
        return b""


def wait_for(is_so, pause: float) -> None:
    deadline = time.monotonic() + 300
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(pause)
