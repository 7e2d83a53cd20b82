"""A source with its settings resolved."""

from dataclasses import dataclass
from pathlib import Path

from noesis_assets.config.settings import SourceSettings


@dataclass(frozen=True)
class Source:
    name: str
    root: Path
    settings: SourceSettings
    own_paths: frozenset[str]  # the home's files and the store, which are never indexed


@dataclass(frozen=True)
class SyncOptions:
    """What one run is asked to do beyond the usual."""

    paths: tuple[str, ...] = ()  # only these files and folders of the source
    rehash: bool = False  # trust no file stat or fingerprint
    allow_removals: bool = False

    def covers(self, path: str) -> bool:
        return not self.paths or any(is_within(path, part) for part in self.paths)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. The empty folder is the source's root."""
    return not folder or path == folder or path.startswith(f"{folder}/")
