"""The worker processes, as the rest of Noesis sees them."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from noesis_assets.domain.batching import CORES, each
from noesis_assets.domain.extract import Extract
from noesis_assets.resources.converter.job import Job, Long, Unavailable

WORKER_COMMAND = [sys.executable, "-P", "-m", "noesis_assets.resources.converter.worker"]
PARSER_COMMAND = [*WORKER_COMMAND[:-1], "noesis_assets.resources.converter.parser"]
CONVERTERS = min(CORES, 4)  # each takes some 300 MB
PARSERS = min(CORES, 8) + 1  # one more covers the time that each waits for its next file
_STOPPED = "the conversion was stopped"


class Converter:
    """Up to `most` threads at a time each get a worker. Workers start on demand and last until `close`."""

    def __init__(self, command: list[str] | None = None, most: int = CONVERTERS) -> None:
        self._most = most
        self._turns = threading.Semaphore(most)
        self._command = command
        self._idle: list[_Worker] = []
        self._all: list[_Worker] = []
        self._guard = threading.Lock()

    def convert(self, job: Job) -> Extract:
        """A file's fault comes back as the extract's problem. Raises Unavailable for the machine's."""
        with self._turns:
            reply: Extract | Long = self._convert(job)
        return self._shared(job) if isinstance(reply, Long) else reply

    def convert_all(self, jobs: list[Job]) -> list[Extract] | None:
        """For many quick jobs, in one message. None if the worker did not get through them."""
        if not jobs:
            return []
        with self._turns, suppress(Unavailable, OSError):
            worker = self._take()
            if replies := worker.ask(jobs):
                self._idle.append(worker)
                return list(replies)
            worker.end()
        return None

    def _shared(self, job: Job) -> Extract:
        from noesis_assets.resources.converter.pdf_pages import put_together

        workers = self._all  # `close` replaces the list

        def read(share: int) -> Any:
            with self._turns:
                if self._all is not workers:
                    raise Unavailable(_STOPPED)
                return self._convert(replace(job, share=(share, self._most)))

        shares = [reply for _, reply in each(read, range(self._most), self._most)]
        return next((reply for reply in shares if isinstance(reply, Extract)), None) or put_together(shares)

    def _convert(self, job: Job) -> Any:
        # A crash may come from the file before, or from the system running out of memory: try once more.
        for _ in range(2):
            worker = self._take()
            reply = worker.ask(job)
            if reply is not None:
                self._idle.append(worker)
                if isinstance(reply, Unavailable):
                    raise reply
                return reply
            if worker not in self._all:
                raise Unavailable(_STOPPED)
            if worker.end() == -signal.SIGALRM:
                reason = f"timed out: no progress in {job.limits.seconds} s (limits.seconds)"
                return Extract(problem=reason, damaged=True)
        reason = "crashed the converter: it is corrupt, or needs more memory (limits.memory_mb)"
        return Extract(problem=reason, damaged=True)

    def close(self) -> None:
        with self._guard:
            workers, self._all, self._idle = self._all, [], []
        for worker in workers:
            worker.end()

    def _take(self) -> _Worker:
        command = self._command or WORKER_COMMAND
        with self._guard:
            if self._idle:
                return self._idle.pop()
            worker = _Worker(command)
            self._all.append(worker)
        if worker.receive() is None:
            raise Unavailable(f"the converter does not start: run `{' '.join(command)}` to see why")
        return worker


class _Worker:
    def __init__(self, command: list[str]) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # the libraries' warnings quote the documents
            start_new_session=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def ask(self, job: Job | list[Job]) -> Any:
        """None if the worker died."""
        with suppress(BrokenPipeError):
            pickle.dump(job, self._requests)
            self._requests.flush()
        return self.receive()

    def receive(self) -> Any:
        try:
            return pickle.load(self._replies)
        except EOFError, pickle.UnpicklingError:
            return None

    def end(self) -> int:
        """Ends the worker and any Tesseract under it, and returns its exit status."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        status = self._process.wait()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
        return status
