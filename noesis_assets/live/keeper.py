"""Runs a command until its own input ends, as it also does when `noesis up` is killed, and then ends all that
the command started. Meanwhile it keeps the command's latest output in a file.

python keeper.py LOG COMMAND...
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler

_LOG_BYTES = 1_000_000
_SECONDS_TO_END = 3


def keep(log: str, command: list[str]) -> None:
    ended = threading.Event()
    # A shell's background job ignores SIGINT. Dagster would inherit that, and then ignore SIGTERM as well.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: ended.set())
    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )

    def copy_output() -> None:
        file = RotatingFileHandler(log, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
        for line in child.stdout or ():
            file.emit(logging.makeLogRecord({"msg": line.decode(errors="replace").rstrip()}))

    def end_after(wait: Callable[[], object]) -> None:
        wait()
        ended.set()

    for wait in (child.wait, copy_output, lambda: os.read(0, 1)):
        threading.Thread(target=end_after, args=(wait,), daemon=True).start()
    ended.wait()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        for _ in range(10 * _SECONDS_TO_END):
            time.sleep(0.1)
            os.killpg(child.pid, 0)
        os.killpg(child.pid, signal.SIGKILL)


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
