"""What a folder, a commit, a bucket and the approved pages have in common: files to list and read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from noesis_assets.config.source import SyncOptions
from noesis_assets.domain.hashing import digest_set


class FileStat(NamedTuple):
    size: int
    signature: str  # while it stays the same, so does the content
    mtime_ns: int | None = None
    media_type: str = ""  # of a web page


@dataclass
class Listing:
    files: dict[str, FileStat] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # those that were entered
    unreadable: dict[str, str] = field(default_factory=dict)  # file or folder -> why; "" is the root
    unusable: dict[str, str] = field(default_factory=dict)  # likewise, where no later sync would help
    left_out: Counter[str] = field(default_factory=Counter)
    root_missing: bool = False
    commit: str = ""
    build_signature: str = ""  # of a compile_commands.json, which counts although it is seldom indexed

    @property
    def fingerprint(self) -> str:
        files = (f"{path}\0{stat.signature}" for path, stat in self.files.items())
        state = f"{self.root_missing} {self.commit} {self.build_signature}"
        return digest_set([*files, *self.unreadable, *self.unusable, state])


class Tree(Protocol):
    """Reading raises OSError, which never means that a file is gone."""

    readers: int  # how many files are best read at once

    def list(self, options: SyncOptions) -> Listing:
        """The files to index now. Links are never followed, so each appears once and none is outside."""

    def hash(self, path: str, stat: FileStat, known: Mapping[str, str]) -> tuple[str, FileStat]:
        """The SHA-256 of a listed file, with the stat that it belongs to. `known` has hashes by signature."""

    def read(self, path: str, stat: FileStat, content_hash: str) -> bytes:
        """The bytes that had this hash."""

    def has_vanished(self, path: str) -> bool:
        """Whether the file is missing in a way that an unmounted drive could explain."""

    def close(self) -> None: ...


def why_unreadable(error: OSError) -> str:
    return f"cannot be read for now: {error.strerror.lower() if error.strerror else error}"
