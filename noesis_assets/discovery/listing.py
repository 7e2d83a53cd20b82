"""Walking a source's folder."""

import os
from collections import Counter
from dataclasses import dataclass, field

from noesis_assets.config.source import Source, SyncOptions, is_within
from noesis_assets.discovery import defaults
from noesis_assets.discovery.files import FileStat, why_unreadable
from noesis_assets.discovery.ignores import Ignores, glob_set, inherited_by
from noesis_assets.domain.hashing import digest_set


@dataclass
class Listing:
    files: dict[str, FileStat] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)  # file or folder -> why; "" is the root
    misnamed: list[str] = field(default_factory=list)  # names that are not UTF-8, with escapes
    left_out: Counter[str] = field(default_factory=Counter)
    root_missing: bool = False

    @property
    def fingerprint(self) -> str:
        files = (f"{path}\0{stat.signature}" for path, stat in self.files.items())
        return digest_set([*files, *self.unreadable, *self.misnamed, str(self.root_missing)])


def list_source(source: Source, options: SyncOptions) -> Listing:
    """The files to index. Links are never followed, so each appears once and none is outside the root."""
    return _Walk(source, options).run()


class _Walk:
    def __init__(self, source: Source, options: SyncOptions) -> None:
        self.source = source
        self.options = options
        self.include = glob_set(source.settings.include) if source.settings.include else None
        self.exclude = glob_set(source.settings.exclude) if source.settings.exclude else None
        self.listing = Listing()
        self.folders: list[tuple[str, str, Ignores | None]] = [("", str(source.root), None)]

    def run(self) -> Listing:
        while self.folders:
            path, absolute, ignores = self.folders.pop()
            try:
                self._enter(path, absolute, ignores or inherited_by(self.source.root))
            except (FileNotFoundError, NotADirectoryError):
                self.listing.root_missing |= not path
            except OSError as error:
                self.listing.unreadable[path] = why_unreadable(error)
        return self.listing

    def _enter(self, folder: str, absolute: str, ignores: Ignores) -> None:
        with os.scandir(absolute) as found:
            entries = {entry.name: entry for entry in found}
        is_environment = folder and not defaults.ENVIRONMENT_MARKS.isdisjoint(entries)
        if is_environment and not defaults.is_allowed(folder, self.source.settings.allow):
            self.listing.left_out[defaults.DEPENDENCIES] += 1
            return
        ignores = ignores.entering(absolute, entries)
        for name, entry in entries.items():
            path = f"{folder}/{name}" if folder else name
            if not (self.options.covers(path) or any(is_within(part, [path]) for part in self.options.paths)):
                continue
            try:
                self._take(path, entry, entries, ignores)
            except FileNotFoundError:
                continue
            except OSError as error:
                self.listing.unreadable[path] = why_unreadable(error)

    def _take(
        self, path: str, entry: os.DirEntry[str], siblings: dict[str, os.DirEntry[str]], ignores: Ignores
    ) -> None:
        is_folder = entry.is_dir(follow_symlinks=False)
        if not path.isascii() and (shown := os.fsencode(path).decode(errors="backslashreplace")) != path:
            self.listing.misnamed.append(shown)
        elif reason := self._reason_to_leave_out(path, entry, is_folder, siblings, ignores):
            self.listing.left_out[reason] += 1
        elif is_folder:
            self.folders.append((path, entry.path, ignores))
        else:
            self.listing.files[path] = FileStat.of(entry.stat(follow_symlinks=False))

    def _reason_to_leave_out(
        self,
        path: str,
        entry: os.DirEntry[str],
        is_folder: bool,
        siblings: dict[str, os.DirEntry[str]],
        ignores: Ignores,
    ) -> str | None:
        if not is_folder and not entry.is_file(follow_symlinks=False):
            return "link or special file"
        if entry.path in self.source.own_paths:
            return "Noesis's own"
        if entry.name == ".git":
            return defaults.HIDDEN
        reason = defaults.reason_to_leave_out(path, is_folder, siblings)
        if reason and not defaults.is_allowed(path, self.source.settings.allow):
            return reason
        if ignore_file := ignores.ignored_by(entry.path, is_folder):
            return ignore_file
        if self.exclude and self.exclude.match_file(f"{path}/" if is_folder else path):
            return "excluded"
        if self.include and not is_folder and not self.include.match_file(path):
            return "not included"
        return None
