"""The objects under a prefix, as a tree. An object's signature is its size and ETag."""

from collections.abc import Iterator, Mapping

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.folder import Changing
from noesis_assets.discovery.ignores import IGNORE_FILES, Ignores
from noesis_assets.discovery.tree import FileStat, Listing, why_unreadable
from noesis_assets.discovery.walk import Kind, Walk, by_folder
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.hashing import sha256_of
from noesis_assets.resources.bucket import CONNECTIONS, BucketPath

_FOLDER = FileStat(0, "")


class BucketTree:
    readers = CONNECTIONS

    def __init__(self, source: Source) -> None:
        self._source = source
        self._root = BucketPath.parse(source.settings.location)
        if str(self._root) in source.own_paths:
            raise UsageError(
                f"{self._root} holds the store: give the source or store.uri a prefix of its own."
            )
        self._present: set[str] = set()

    def list(self, options: SyncOptions) -> Listing:
        """A listing that fails at any point says nothing about any object."""
        own = tuple(f"{path}/" for path in self._source.own_paths if path.startswith(f"{self._root}/"))
        files, is_empty = {}, True
        try:
            for found in self._root.objects():
                is_empty = False
                if not (found.key.endswith("/") or str(found).startswith(own)):
                    size, modified, etag = found.stat()
                    stat = FileStat(size, f"{size}:{etag}", int(modified) * 10**9)
                    files[found.key.removeprefix(self._root.prefix)] = stat
        except OSError as error:
            return Listing(unreadable={"": why_unreadable(error)})
        self._present = set(files)
        odd = {path for path in files if not {"", ".", ".."}.isdisjoint(path.split("/"))}
        folders = by_folder(((path, stat) for path, stat in files.items() if path not in odd), _FOLDER)
        listing = _BucketWalk(self._source, self, folders).run()
        listing.root_missing = is_empty and bool(self._root.key)
        odd.update(files.keys() & folders.keys())
        listing.unusable |= dict.fromkeys(odd, "its key cannot be a file's path: rename it")
        return listing

    def hash(self, path: str, stat: FileStat, known: Mapping[str, str]) -> tuple[str, FileStat]:
        return known.get(stat.signature) or sha256_of(self._blocks(path, stat)), stat

    def read(self, path: str, stat: FileStat, content_hash: str) -> bytes:
        return b"".join(self._blocks(path, stat))

    def _blocks(self, path: str, stat: FileStat) -> Iterator[bytes]:
        try:
            yield from (self._root / path).blocks(etag=stat.signature.partition(":")[2])
        except FileNotFoundError:
            raise Changing from None

    def has_vanished(self, path: str) -> bool:
        """A wrong prefix looks just like an unmounted drive."""
        return path not in self._present

    def close(self) -> None:
        pass


class _BucketWalk(Walk[FileStat]):
    def __init__(self, source: Source, tree: BucketTree, folders: dict[str, dict[str, FileStat]]) -> None:
        super().__init__(source, SyncOptions())
        self._tree = tree
        self._entries = folders

    def entries(self, folder: str) -> Mapping[str, FileStat]:
        return self._entries[folder]

    def ignores(self, folder: str, entries: Mapping[str, FileStat], above: Ignores) -> Ignores:
        for name in IGNORE_FILES:
            if (stat := entries.get(name, _FOLDER)) is not _FOLDER:
                above = above.under(name, folder, self._tree.read(f"{folder}/{name}".lstrip("/"), stat, ""))
        return above

    def kind(self, entry: FileStat) -> Kind:
        return "folder" if entry is _FOLDER else "file"

    def stat(self, entry: FileStat) -> FileStat:
        return entry
