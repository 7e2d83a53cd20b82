"""Small files by name. Unlike a table, a shelf keeps no old versions, so what is deleted is gone at once."""

import os
from collections.abc import Iterable
from pathlib import Path

from noesis_assets.domain.atomic import write_atomically


class Shelf:
    """Names are ours, never a user's."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        """Also those of files that a crash left half written."""
        return sorted(os.listdir(self._folder)) if self._folder.exists() else []

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError."""
        return (self._folder / name).read_bytes()

    def write(self, name: str, data: bytes | str) -> None:
        write_atomically(self._folder / name, data)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
