"""Reading a file's bytes so that a change during the read is noticed."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple, Self


class FileStat(NamedTuple):
    size: int
    mtime_ns: int
    ctime_ns: int  # moves with every write, also when the modification time is put back
    inode: int

    @classmethod
    def of(cls, found: os.stat_result) -> Self:
        return cls(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)

    @property
    def signature(self) -> str:
        return f"{self.size}:{self.mtime_ns}:{self.ctime_ns}:{self.inode}"


class Changing(OSError):
    def __init__(self) -> None:
        super().__init__(0, "it is being changed")


def why_unreadable(error: OSError) -> str:
    return f"cannot be read for now: {(error.strerror or str(error)).lower()}"


def hash_file(path: Path) -> tuple[str, FileStat]:
    """The SHA-256 of the file, and a stat that proves it unchanged for as long as that stays the same."""
    with _opened(path) as file:
        before = FileStat.of(os.fstat(file.fileno()))
        _outlast_clock_tick(before.ctime_ns)
        content_hash = hashlib.file_digest(file, "sha256").hexdigest()
        if FileStat.of(os.fstat(file.fileno())) != before:
            raise Changing
    return content_hash, before


def read_file(path: Path, content_hash: str, size: int) -> bytes:
    """The bytes that the manifest recorded. Raises OSError if the file now holds others."""
    with _opened(path) as file:
        data = file.read(size + 1)
    if hashlib.sha256(data).hexdigest() != content_hash:
        raise Changing
    return data


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    # Since the listing, the name may have been given to a link out of the root or to a pipe.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise Changing
        yield file


def _outlast_clock_tick(ctime_ns: int) -> None:
    """Two writes within one tick of the file system's clock leave the same stat, so read after the tick."""
    tick = 2.0 if ctime_ns % 1_000_000_000 == 0 else 0.02
    age = time.time() - ctime_ns / 1e9
    if abs(age) < tick:
        time.sleep(tick - age)
