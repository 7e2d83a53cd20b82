"""Process-wide settings, which a program of ours makes when it starts, and a library must not."""

import atexit
import ctypes
import gc
import os
import signal
import threading
import time
from contextlib import suppress

_M_ARENA_MAX = -8


def tune_process() -> None:
    # The imports make a million lasting objects. Walking them again and again, and at exit, costs a second.
    # Young objects must still be collected often: each reply of litellm is a cycle that holds its vectors.
    gc.set_threshold(2000, 10, 100)
    atexit.register(gc.freeze)
    # glibc gives each of LanceDB's threads a heap that never shrinks, which adds some 200 MB to a build.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def end_with_parent() -> None:
    """For a process that leads its own group, which it takes along."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
