"""The files of the commit that a git source's ref names.

A file's signature is its blob id. Comparing a listing with the manifest is therefore a diff of the two trees,
and one that still works when the indexed commit has been amended and pruned.
"""

import hashlib
from collections.abc import Mapping

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.ignores import NOESIS_IGNORE, Ignores
from noesis_assets.discovery.tree import FileStat, Listing, why_unreadable
from noesis_assets.discovery.walk import Kind, Walk, by_folder
from noesis_assets.resources.repository import GitFailure, Repository, TreeEntry

_FOLDER = TreeEntry("040000", "", 0, "")
_KINDS: dict[str, Kind] = {"040000": "folder", "160000": "submodule", "120000": "link or special file"}


class CommitTree:
    readers = 1

    def __init__(self, source: Source, repository: Repository) -> None:
        self._source = source
        self._repository = repository

    def list(self, options: SyncOptions) -> Listing:
        try:
            commit = self._repository.tip(self._source.settings.ref)
            if commit is None:
                return Listing()
            listing = _CommitWalk(self._source, options, self._repository, commit).run()
        except GitFailure as error:
            return Listing(unreadable={"": why_unreadable(error)})
        listing.commit = commit
        return listing

    def hash(self, path: str, stat: FileStat, known: Mapping[str, str]) -> tuple[str, FileStat]:
        blob = stat.signature
        return known.get(blob) or hashlib.sha256(self._repository.blob(blob)).hexdigest(), stat

    def read(self, path: str, stat: FileStat, content_hash: str) -> bytes:
        return self._repository.blob(stat.signature)

    def has_vanished(self, path: str) -> bool:
        """A commit that lacks a file means it."""
        return False

    def close(self) -> None:
        self._repository.close()


class _CommitWalk(Walk[TreeEntry]):
    def __init__(self, source: Source, options: SyncOptions, repository: Repository, commit: str) -> None:
        super().__init__(source, options)
        self._repository = repository
        self._entries = by_folder(((entry.path, entry) for entry in repository.entries(commit)), _FOLDER)

    def entries(self, folder: str) -> Mapping[str, TreeEntry]:
        return self._entries[folder]

    def ignores(self, folder: str, entries: Mapping[str, TreeEntry], above: Ignores) -> Ignores:
        """As in git, .gitignore has no say over what is committed."""
        entry = entries.get(NOESIS_IGNORE)
        if entry is None or self.kind(entry) != "file":
            return above
        return above.under(NOESIS_IGNORE, folder, self._repository.blob(entry.object_id))

    def kind(self, entry: TreeEntry) -> Kind:
        return _KINDS.get(entry.mode, "file")

    def stat(self, entry: TreeEntry) -> FileStat:
        return FileStat(entry.size, entry.object_id)
