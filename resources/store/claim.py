"""Keeping apart the writers to a bucket whose locks cannot see each other."""

import socket
import time
from contextlib import suppress

from noesis_assets.domain.errors import StoreError
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.places import write

_LASTS, _RENEWED_AFTER = 600, 60  # seconds


class Claim:
    """An object that says whose locks the latest writer took. A guard against a wrong set-up, not a lock."""

    def __init__(self, layout: StoreLayout) -> None:
        self._file = layout.root / "writer"
        machine = f"the lock files on {socket.gethostname()} ({digest(layout.locks)[:8]})"
        self._own = "PostgreSQL" if layout.lock_server else machine
        self._due = 0.0

    def renew(self) -> None:
        if time.time() < self._due:
            return
        with suppress(FileNotFoundError):
            other = self._file.read_bytes().decode()
            if other != self._own and time.time() - self._file.stat().st_mtime < _LASTS:
                raise StoreError(
                    f"In the last ten minutes this store was written under {other}, which is not where this "
                    f"process locks. Give every writer the same store.locks, or if that one has stopped, "
                    f"delete {self._file}."
                )
        write(self._file, self._own)
        self._due = time.time() + _RENEWED_AFTER
