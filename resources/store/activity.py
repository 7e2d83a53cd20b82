"""Whether any process is at work on a source. Any number can be, and the mark dies with its process."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from noesis_assets.resources.store.layout import StoreLayout


@contextmanager
def working_on(layout: StoreLayout, source: str) -> Iterator[None]:
    layout.locks.mkdir(parents=True, exist_ok=True)
    with open(layout.locks / f"{source}.busy", "a+") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_worked_on(layout: StoreLayout, source: str) -> bool:
    try:
        with open(layout.locks / f"{source}.busy", "r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False
