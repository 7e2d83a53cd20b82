"""A tenant's locks: files, or with `store.locks` Postgres's. Either kind dies with its process."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from noesis_assets.resources.store.layout import StoreLayout

if TYPE_CHECKING:
    from filelock import FileLock


class Locks(Protocol):
    def holding(self, name: str, wait: bool = True) -> AbstractContextManager[object]:
        """A thread can take it again while it holds it. Unless it is to `wait`, it raises TimeoutError."""

    def marking(self, name: str) -> AbstractContextManager[None]:
        """Shares the lock with other marks, and keeps holders out. Another thread may end it."""

    def is_marked(self, name: str) -> bool: ...


def locks_of(layout: StoreLayout) -> Locks:
    if not layout.lock_server:
        return FileLocks(layout.locks)
    from noesis_assets.resources.store.postgres import PostgresLocks

    return PostgresLocks(layout.lock_server, layout.root.name)


def working_on(layout: StoreLayout, source: str) -> AbstractContextManager[None]:
    return locks_of(layout).marking(f"{source}.busy")


def is_worked_on(layout: StoreLayout, source: str) -> bool:
    return locks_of(layout).is_marked(f"{source}.busy")


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, FileLock] = {}

    def holding(self, name: str, wait: bool = True) -> AbstractContextManager[object]:
        from filelock import FileLock

        lock = self._locks.get(name) or self._locks.setdefault(name, FileLock(self._folder / name))
        return lock.acquire(-1 if wait else 0, poll_interval=0.003)

    @contextmanager
    def marking(self, name: str) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with open(self._folder / name, "a+") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            yield

    def is_marked(self, name: str) -> bool:
        try:
            with open(self._folder / name, "r+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError) as error:
            return isinstance(error, BlockingIOError)
        return False
