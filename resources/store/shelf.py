"""Small files by name. Unlike a table, a shelf keeps no old versions, so what is deleted is gone at once."""

from collections.abc import Iterable

from noesis_assets.resources.store import places


class Shelf:
    """Names are ours, never a user's."""

    def __init__(self, folder: places.Place) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        """Also those of files that a crash left half written."""
        return [entry.name for entry in places.entries(self._folder)]

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError."""
        return (self._folder / name).read_bytes()

    def write(self, name: str, data: bytes | str) -> None:
        places.write(self._folder / name, data)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
