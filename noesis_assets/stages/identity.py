"""Which known document each new or changed file is."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from functools import partial
from itertools import product
from typing import NamedTuple

from noesis_assets.stages.likeness import alike

# The hashes of a file that was not read and of an empty one, which say nothing about who it is.
ANONYMOUS = {"", hashlib.sha256(b"").hexdigest()}
_DEPTHS = (0, 1, 2, 3, 5, 8)  # how many parts of a path, from its end, must agree


class Known(NamedTuple):
    doc_id: str
    path: str
    content_hash: str


class Matcher:
    """Pairs files with documents, one rule after another. A rule pairs only what is unambiguous.

    `files` maps the new and changed paths to their hashes. `displaced` are the documents whose path has
    changed or gone since the last sync.
    """

    def __init__(self, files: dict[str, str], displaced: list[Known]) -> None:
        self.matches: dict[str, Known] = {}
        self.files = dict(files)  # still unmatched
        self._free = {known.doc_id: known for known in displaced}
        self._displaced = set(displaced)
        self._by_bytes(displaced)
        self._by_path(displaced)
        for depth in _DEPTHS[1:]:  # empty and unread files that moved under their name
            self._pair(displaced, partial(_bytes_and_tail, depth, ()))

    def by_return(self, departed: list[Known]) -> None:
        """Takes the documents that left in earlier syncs, the latest first."""
        self._free |= {known.doc_id: known for known in departed}
        self._by_path([known for known in departed if self.files.get(known.path) == known.content_hash])
        self._by_bytes(departed)
        self._by_path(departed)

    @property
    def free(self) -> list[Known]:
        return list(self._free.values())

    def by_likeness(self, file_sketches: dict[str, bytes], document_sketches: dict[str, bytes]) -> None:
        """The last rule: a move with an edit. Those that just left go first, and among them namesakes."""
        pairs = [(path, self._free[doc_id]) for path, doc_id in alike(file_sketches, document_sketches)]
        just_left = [pair for pair in pairs if pair[1] in self._displaced]
        for candidates, same_name_only in product((just_left, pairs), (True, False)):
            documents_of, files_of = defaultdict(list), defaultdict(list)
            for path, known in candidates:
                is_open = path in self.files and known.doc_id in self._free
                if is_open and (not same_name_only or _tail(path, 1) == _tail(known.path, 1)):
                    documents_of[path].append(known)
                    files_of[known].append(path)
            for path, (known, *rivals) in documents_of.items():
                if not rivals and len(files_of[known]) == 1:
                    self._match(path, known)

    def _by_bytes(self, documents: list[Known]) -> None:
        """Where several have the same bytes, the ends of their paths tell them apart."""
        for depth in _DEPTHS:
            self._pair(documents, partial(_bytes_and_tail, depth, ANONYMOUS))

    def _by_path(self, documents: list[Known]) -> None:
        for known in documents:
            if known.path in self.files and known.doc_id in self._free:
                self._match(known.path, known)

    def _pair(self, documents: Iterable[Known], key: Callable[[str, str], Hashable]) -> None:
        candidates, paths = defaultdict(list), defaultdict(list)
        for known in documents:
            if known.doc_id in self._free:
                candidates[key(known.path, known.content_hash)].append(known)
        for path, content_hash in self.files.items() if candidates else ():
            paths[key(path, content_hash)].append(path)
        for shared, (known, *rivals) in candidates.items():
            if shared is not None and not rivals and (claimants := paths.get(shared)):
                # A file that was moved and also copied: the closest name inherits.
                self._match(min(claimants, key=lambda path: (-_common_tail(path, known.path), path)), known)

    def _match(self, path: str, known: Known) -> None:
        self.matches[path] = self._free.pop(known.doc_id)
        del self.files[path]


def _bytes_and_tail(depth: int, passed_over: Container[str], path: str, content_hash: str) -> Hashable:
    return None if content_hash in passed_over else (content_hash, _tail(path, depth))


def _tail(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.split("/")[::-1][:depth])


def _common_tail(first: str, second: str) -> int:
    return len(os.path.commonprefix([first[::-1], second[::-1]]))  # noqa: RUF071
