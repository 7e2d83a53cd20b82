"""A source with its settings resolved."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from noesis_assets.config.buckets import is_bucket
from noesis_assets.config.remotes import Remote
from noesis_assets.config.settings import SourceSettings
from noesis_assets.domain.results import Part, StageResult

Tags = tuple[tuple[str, str], ...]  # for a Dagster run


@dataclass(frozen=True)
class Source:
    name: str
    root: Path  # for a clone URL, its cache; a bucket or a web source has nothing there
    settings: SourceSettings
    own_paths: frozenset[str]  # the home's files and the store, which are never indexed
    remote: Remote | None = None

    @property
    def location(self) -> str:
        """Fit to show: it never holds a credential."""
        if self.settings.web:
            return "approved web pages"
        return (
            self.remote.url if self.remote else self.settings.location if self.is_bucket else str(self.root)
        )

    @property
    def is_bucket(self) -> bool:
        return is_bucket(self.settings.location)

    @property
    def is_local(self) -> bool:
        """Whether it is a folder or a repository on this machine."""
        return not (self.remote or self.is_bucket or self.settings.web)

    @property
    def is_folder(self) -> bool:
        """Other sources are listed as a whole."""
        return self.is_local and not self.settings.git


@dataclass(frozen=True)
class SyncOptions:
    """What one run is asked to do beyond the usual."""

    paths: tuple[str, ...] = ()  # only these files and folders of the source
    rehash: bool = False  # trust no file stat or fingerprint
    allow_removals: bool = False
    tags: Tags = ()
    # The watcher's shortcuts, which read no other rows.
    watched: bool = False  # `paths` has both ends of any file that was moved and changed
    newborn: frozenset[str] = frozenset()  # ids of files that appeared just now, and may be half of a save
    documents: frozenset[str] | None = None  # for `documents`, `chunks` and `embeddings`: only these ids
    part: Part | None = None  # for the later stages: all else is as the last run left it

    def after(self, result: StageResult) -> SyncOptions:
        """For the stages that follow the one which gave this result."""
        return replace(self, part=result.part) if self.part and result.part else self

    def covers(self, path: str) -> bool:
        return not self.paths or is_within(path, self._places)

    @cached_property
    def _places(self) -> frozenset[str]:
        return frozenset(self.paths)


def is_within(path: str, places: Container[str]) -> bool:
    """Whether `path` is one of `places` or lies below one. The empty place is the source's root."""
    while path and path not in places:
        path = path.rpartition("/")[0]
    return path in places
