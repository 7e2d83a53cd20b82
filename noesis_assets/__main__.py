"""The `noesis` process. These settings are process-wide, so they are made here and not on import."""

import atexit
import ctypes
import gc
import os
import sys
from contextlib import suppress

from noesis_assets.cli import main

_M_ARENA_MAX = -8


def run() -> None:
    # Under another locale, such as cron's, the same file would get another name.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "noesis_assets", *sys.argv[1:]])
    tune_process()
    main()


def tune_process() -> None:
    # The imports make a million lasting objects. Walking them again and again, and at exit, costs a second.
    # Young objects must still be collected often: each reply of litellm is a cycle that holds its vectors.
    gc.set_threshold(2000, 10, 100)
    atexit.register(gc.freeze)
    # glibc gives each of LanceDB's threads a heap that never shrinks, which adds some 200 MB to a build.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


if __name__ == "__main__":
    run()
