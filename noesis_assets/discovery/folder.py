"""A folder's files, read so that a change during the read is noticed."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from stat import S_ISREG

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.ignores import Ignores, inherited_by
from noesis_assets.discovery.tree import FileStat, Listing
from noesis_assets.discovery.walk import Kind, Walk

COMPILE_COMMANDS = "compile_commands.json"


class Changing(OSError):
    def __init__(self) -> None:
        super().__init__(0, "it is being changed")


class FolderTree:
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
        with _opened(self._prefix + path) as file:
            before = os.fstat(file.fileno())
            _outlast_clock_tick(before.st_ctime_ns)
            content_hash = hashlib.file_digest(file, "sha256").hexdigest()
            if _stat(os.fstat(file.fileno())) != _stat(before):
                raise Changing
        return content_hash, _stat(before)

    def glance(self, path: str) -> str:
        """The hash of the bytes as they are now, with no wait for a stat that could vouch for them."""
        with _opened(self._prefix + path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def read(self, path: str, stat: FileStat, content_hash: str) -> bytes:
        with _opened(self._prefix + path) as file:
            data = file.read(stat.size + 1)
        if hashlib.sha256(data).hexdigest() != content_hash:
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


@contextmanager
def _opened(path: str) -> Iterator[BufferedReader]:
    # Since the listing, the name may have been given to a link out of the root or to a pipe.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if not S_ISREG(os.fstat(file.fileno()).st_mode):
            raise Changing
        yield file


def _outlast_clock_tick(ctime_ns: int) -> None:
    """Two writes within one tick of the file system's clock leave the same stat, so read after the tick."""
    tick = 2.0 if ctime_ns % 1_000_000_000 == 0 else 0.02
    age = time.time() - ctime_ns / 1e9
    if abs(age) < tick:
        time.sleep(tick - age)
