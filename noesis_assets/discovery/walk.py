"""Deciding, folder by folder, which entries of a tree are indexed."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Literal

from noesis_assets.config.source import Source, SyncOptions, is_within
from noesis_assets.discovery import defaults
from noesis_assets.discovery.ignores import Ignores, glob_set
from noesis_assets.discovery.tree import FileStat, Listing, why_unreadable

Kind = Literal["file", "folder", "submodule", "link or special file", "Noesis's own"]


class Walk[Entry](ABC):
    def __init__(self, source: Source, options: SyncOptions) -> None:
        self.source = source
        self._include = glob_set(source.settings.include) if source.settings.include else None
        self._exclude = glob_set(source.settings.exclude) if source.settings.exclude else None
        self._parts = frozenset(options.paths)
        self._ways = {
            above for part in options.paths for above in accumulate(part.split("/"), posixpath.join)
        }
        self._listing = Listing()
        self._folders = [("", Ignores())]

    @abstractmethod
    def entries(self, folder: str) -> Mapping[str, Entry]:
        """By name."""

    @abstractmethod
    def ignores(self, folder: str, entries: Mapping[str, Entry], above: Ignores) -> Ignores:
        """The rules that hold in the folder."""

    @abstractmethod
    def kind(self, entry: Entry) -> Kind: ...

    @abstractmethod
    def stat(self, entry: Entry) -> FileStat: ...

    def run(self) -> Listing:
        while self._folders:
            path, ignores = self._folders.pop()
            try:
                self._enter(path, ignores)
            except FileNotFoundError, NotADirectoryError:
                self._listing.root_missing |= not path
            except OSError as error:
                self._listing.unreadable[path] = why_unreadable(error)
        return self._listing

    def _enter(self, folder: str, ignores: Ignores) -> None:
        entries = self.entries(folder)
        is_environment = folder and not defaults.ENVIRONMENT_MARKS.isdisjoint(entries)
        if is_environment and not defaults.is_allowed(folder, self.source.settings.allow):
            self._listing.left_out[defaults.DEPENDENCIES] += 1
            return
        ignores = self.ignores(folder, entries, ignores)
        self._listing.folders.append(folder)
        is_covered = not self._parts or is_within(folder, self._parts)
        for name in entries:
            path = f"{folder}/{name}" if folder else name
            if not is_covered and path not in self._ways:
                continue
            try:
                self._take(path, name, entries, ignores)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._listing.unreadable[path] = why_unreadable(error)

    def _take(self, path: str, name: str, siblings: Mapping[str, Entry], ignores: Ignores) -> None:
        kind = self.kind(siblings[name])
        if not path.isascii() and (shown := os.fsencode(path).decode(errors="backslashreplace")) != path:
            self._listing.unusable[shown] = "its name is not UTF-8: rename it"
        elif kind in ("link or special file", "Noesis's own"):
            self._listing.left_out[kind] += 1
        elif name == ".git":
            self._listing.left_out[defaults.HIDDEN] += 1
        elif reason := self._reason_to_leave_out(path, kind != "file", siblings, ignores):
            self._listing.left_out[reason] += 1
        elif kind == "submodule":
            self._listing.unusable[path] = "a submodule: add it as a source of its own, or exclude it"
        elif kind == "folder":
            self._folders.append((path, ignores))
        else:
            self._listing.files[path] = self.stat(siblings[name])

    def _reason_to_leave_out(
        self, path: str, is_folder: bool, siblings: Mapping[str, Entry], ignores: Ignores
    ) -> str | None:
        reason = defaults.reason_to_leave_out(path, is_folder, siblings)
        if reason and not defaults.is_allowed(path, self.source.settings.allow):
            return reason
        if ignore_file := ignores.ignored_by(path, is_folder):
            return ignore_file
        if self._exclude and self._exclude.match_file(f"{path}/" if is_folder else path):
            return "excluded"
        if self._include and not is_folder and not self._include.match_file(path):
            return "not included"
        return None


def by_folder[Entry](files: Iterable[tuple[str, Entry]], folder_entry: Entry) -> dict[str, dict[str, Entry]]:
    """Sorts a flat list of paths into the entries of each folder."""
    folders: dict[str, dict[str, Entry]] = defaultdict(dict)
    for path, entry in files:
        folder, _, name = path.rpartition("/")
        folders[folder].setdefault(name, entry)
        while folder:
            folder, _, name = folder.rpartition("/")
            folders[folder][name] = folder_entry
    return folders
