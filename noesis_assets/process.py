"""Process-wide settings, which a program of ours makes when it starts, and a library must not."""

import atexit
import ctypes
import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec, module_from_spec

_M_ARENA_MAX = -8


def tune_process() -> None:
    # The imports make a million lasting objects. Walking them again and again, and at exit, costs a second.
    # Young objects must still be collected often: each reply of litellm is a cycle that holds its vectors.
    gc.set_threshold(2000, 10, 100)
    atexit.register(gc.freeze)
    # glibc gives each of LanceDB's threads a heap that never shrinks, which adds some 200 MB to a build.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    # A second of lancedb's import goes to a remote catalog's client and to pandas, and we use neither.
    _defer_package("lance_namespace_urllib3_client")
    sys.meta_path.insert(0, _NoPandas())


class _NoPandas:
    """pyarrow does without it. docling does not, but runs in workers, which are not tuned."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def _defer_package(name: str) -> None:
    """Its modules can be imported one by one. Its `__init__` runs when one of its own names is asked for."""
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    package = sys.modules[name] = module_from_spec(spec)

    def load(attribute: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load


def end_with_parent() -> None:
    """For a process that leads its own group, which it takes along."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
