"""Which folders to watch for a source, and what an event in one of them means."""

import os
from collections.abc import Collection
from pathlib import PurePosixPath

from noesis_assets.config.source import Source, SyncOptions, is_within
from noesis_assets.discovery.folder import FolderTree
from noesis_assets.discovery.ignores import IGNORE_FILES

_REFS = ("HEAD", "packed-refs", "refs", "reftable")


class Places:
    """Only the folders that discovery enters: never a dependency folder, a link or the store.

    Paths are relative to `root`, which for a git source is its git folder.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        has_work_tree = source.settings.git and os.path.isdir(source.root / ".git")
        self.root = str(source.root / ".git" if has_work_tree else source.root)
        self.folders: set[str] = set()
        self._identity: tuple[int, int] | None = None
        self.has_new_root()

    def changed_paths(self, files: Collection[str]) -> set[str]:
        """Of the paths on disk that had an event, those that matter here."""
        prefix = os.path.join(self.root, "")
        paths = {file[len(prefix) :] for file in files if f"{file}/".startswith(prefix)}
        paths = {path for path in paths if path.rpartition("/")[0] in self.folders}
        if self._source.settings.git:
            return {path for path in paths if is_within(path, _REFS) and not path.endswith(".lock")}
        return {p.rpartition("/")[0] if PurePosixPath(p).name in IGNORE_FILES else p for p in paths}

    def folders_among(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if path in self.folders or os.path.isdir(f"{self.root}/{path}")}

    def look_again(self, parts: Collection[str]) -> bool:
        """Finds the folders in these parts. Returns whether any came or went."""
        if self._source.settings.git:
            parts, inner = [""], (folder for name in _REFS for folder, _, _ in os.walk(f"{self.root}/{name}"))
            found = ["", *(os.path.relpath(folder, self.root) for folder in inner)]
        else:
            found = FolderTree(self._source).list(SyncOptions(() if "" in parts else tuple(parts))).folders
        before = self.folders
        self.folders = {folder for folder in before if not is_within(folder, parts)}.union(found)
        return self.folders != before

    def has_new_root(self) -> bool:
        """A mount gives no event, and nor does the return of a folder that was missing."""
        try:
            found = os.stat(self.root)
            identity = found.st_dev, found.st_ino
        except OSError:
            identity = None
        before, self._identity = self._identity, identity
        return identity != before
