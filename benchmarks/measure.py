"""Timing a whole process, and the peak memory of it and its children together."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: str

    @property
    def report(self) -> Any:
        return json.loads(self.output)


def run_python(
    *arguments: str | Path,
    environment: dict[str, str] | None = None,
    python: str | Path = sys.executable,
    folder: Path | None = None,
) -> Run:
    peak, done = 0, threading.Event()

    def sample(process: psutil.Popen) -> None:
        nonlocal peak
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = psutil.Popen(
            [python, *arguments], cwd=folder, stdout=output, env=os.environ | (environment or {})
        )
        threading.Thread(target=sample, args=(process,)).start()
        process.communicate()
        seconds = time.perf_counter() - started
        done.set()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Run(seconds, peak / 1e6, output.read())


def noesis(home: Path, *arguments: str | Path, environment: dict[str, str] | None = None) -> Run:
    return run_python("-m", "noesis_assets", "--home", home, "--json", *arguments, environment=environment)


def median_seconds(runs: list[Run]) -> float:
    return statistics.median(run.seconds for run in runs)
