"""A folder's files, read so that a change during the read is noticed."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import Self

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.ignores import Ignores, inherited_by
from noesis_assets.discovery.tree import FileStat, Listing
from noesis_assets.discovery.walk import Kind, Walk
from noesis_assets.domain.hashing import sha256_of

COMPILE_COMMANDS = "compile_commands.json"


class Changing(OSError):
    def __init__(self) -> None:
        super().__init__(0, "it is being changed")


class FolderTree:
    readers = 1

    def __init__(self, source: Source) -> None:
        self._source = source
        self._prefix = os.path.join(source.root, "")  # joining with pathlib takes as long as the read

    def list(self, options: SyncOptions) -> Listing:
        listing = _FolderWalk(self._source, options).run()
        with suppress(OSError):
            if file := compile_commands_in(self._source.root):
                listing.build_signature = _stat(file.stat()).signature
        return listing

    def hash(self, path: str, stat: FileStat, known: Mapping[str, str]) -> tuple[str, FileStat]:
        with _Opened(self._prefix + path) as file:
            before = _stat(file.stat)
            _outlast_clock_tick(file.stat.st_ctime_ns)
            content_hash = file.sha256()
            if _stat(os.fstat(file.descriptor)) != before:
                raise Changing
        return content_hash, before

    def glance(self, path: str) -> str:
        """The hash of the bytes as they are now, with no wait for a stat that could vouch for them."""
        with _Opened(self._prefix + path) as file:
            return file.sha256()

    def read(self, path: str, stat: FileStat, content_hash: str) -> bytes:
        with _Opened(self._prefix + path) as file:
            data = b"".join(file.blocks()) if file.stat.st_size == stat.size else None
        if data is None or hashlib.sha256(data).hexdigest() != content_hash:
            raise Changing
        return data

    def has_vanished(self, path: str) -> bool:
        """False for a file that is still there but now left out, and for one that we may not look at."""
        try:
            os.lstat(self._source.root / path)
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def close(self) -> None:
        pass


def compile_commands_in(root: Path) -> Path | None:
    """At the root or in a build folder, whatever the ignore files say."""
    for file in (root / COMPILE_COMMANDS, *sorted(root.glob(f"*build*/{COMPILE_COMMANDS}"))):
        if os.path.isfile(file) and file.resolve().is_relative_to(root):
            return file
    return None


class _FolderWalk(Walk[os.DirEntry[str]]):
    def entries(self, folder: str) -> Mapping[str, os.DirEntry[str]]:
        with os.scandir(self.source.root / folder) as found:
            return {entry.name: entry for entry in found}

    def ignores(self, folder: str, entries: Mapping[str, os.DirEntry[str]], above: Ignores) -> Ignores:
        above = above if folder else inherited_by(self.source.root)
        return above.entering_folder(folder, self.source.root / folder, entries)

    def kind(self, entry: os.DirEntry[str]) -> Kind:
        if entry.path in self.source.own_paths:
            return "Noesis's own"
        if entry.is_dir(follow_symlinks=False):
            return "folder"
        return "file" if entry.is_file(follow_symlinks=False) else "link or special file"

    def stat(self, entry: os.DirEntry[str]) -> FileStat:
        return _stat(entry.stat(follow_symlinks=False))


def _stat(found: os.stat_result) -> FileStat:
    # ctime moves with every write, also when the modification time is put back.
    signature = f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_ino}"
    return FileStat(found.st_size, signature, found.st_mtime_ns)


class _Opened:
    """For a small file, a buffered reader and `hashlib.file_digest` cost several times the read."""

    def __init__(self, path: str) -> None:
        # Since the listing, the name may have been given to a link out of the root or to a pipe.
        self.descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        self.stat = os.fstat(self.descriptor)
        if not S_ISREG(self.stat.st_mode):
            os.close(self.descriptor)
            raise Changing

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        os.close(self.descriptor)

    def blocks(self) -> Iterator[bytes]:
        """As far as the file went when it was opened."""
        left = self.stat.st_size
        while left and (block := os.read(self.descriptor, min(left, 2**20))):
            left -= len(block)
            yield block

    def sha256(self) -> str:
        return sha256_of(self.blocks())


def _outlast_clock_tick(ctime_ns: int) -> None:
    """Two writes within one tick of the file system's clock leave the same stat, so read after the tick."""
    tick = 2.0 if ctime_ns % 1_000_000_000 == 0 else 0.02
    age = time.time() - ctime_ns / 1e9
    if abs(age) < tick:
        time.sleep(tick - age)
