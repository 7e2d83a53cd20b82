"""Keeping a table quick and small: its lookup indexes, its fragments and its old versions."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from lancedb.index import BTree

from noesis_assets.resources.store.places import version_mark
from noesis_assets.resources.store.readable import Readable, store_errors
from noesis_assets.resources.store.sql import one_of

LARGE = 5000  # rows; from here on, a lookup by index is quicker than a scan
GRACE = timedelta(minutes=10)  # how long a running search may go on reading a replaced version
_FOREVER = timedelta(days=10_000)
_MOST_FRAGMENTS = 200
_TINY_FRAGMENT, _MOST_TINY = 256, 4  # each fragment adds a millisecond to a search
# Compaction leaves full fragments alone, so small ones bound both its work and its memory.
_ROWS_PER_FRAGMENT = 8192
FULL_FRAGMENT = _ROWS_PER_FRAGMENT * 9 // 10  # compaction rewrites one that has lost more
_COMPACTION = {
    "target_rows_per_fragment": _ROWS_PER_FRAGMENT,
    "num_threads": 1,
    "batch_size": 512,
    "io_buffer_size": 16 * 2**20,
}


class Tended(Readable):
    @contextmanager
    def commit(self) -> Iterator[Any]:
        """Yields the LanceDB table, for one change."""
        with self._lock(), store_errors(f"write the {self.name} table"):
            yield (lance := self._lance)
            self._opened = version_mark(self._folder), lance

    def keep_indexed(self) -> None:
        """For after a large write: indexes the lookup columns, again when an eighth is outside."""
        if not self._lookups or (rows := self.count()) < LARGE:
            return
        for column in self._lookups:
            stats = self.read(lambda lance: lance.index_stats(f"by_{column}"))  # noqa: B023
            if stats is None or stats.num_unindexed_rows > max(LARGE, rows // 8):
                self._build_index(column)

    def _build_index(self, column: str) -> None:
        with self.commit() as lance:
            lance.create_index(column, config=BTree(), replace=True, name=f"by_{column}")

    def _index_names(self) -> list[str]:
        return [index.name for index in self.read(lambda lance: lance.list_indices())]

    def small_fragments(self) -> int:
        """About how many fragments compaction would merge."""
        stats = self.read(lambda lance: lance.stats())
        return int(stats["fragment_stats"]["num_fragments"] - 2 * stats["num_rows"] // _ROWS_PER_FRAGMENT)

    def gather(self) -> None:
        """Moves the rows of many tiny fragments into one. Unlike `compact`, it leaves the indexes alone."""
        with self._lock():
            keys, fragments = self._in_fragments_under(_TINY_FRAGMENT)
            if fragments > _MOST_TINY:
                self._rewrite(keys)

    def _in_fragments_under(self, size: int) -> tuple[pa.ChunkedArray, int]:
        """The keys of the rows in such fragments, and how many fragments those are."""
        found = self.read(self._keys_in)
        places = found["_rowid"].to_numpy() >> 32  # a row's id is its address
        fragments, sizes = np.unique(places, return_counts=True)
        small = fragments[sizes < size]
        return found[self.key].filter(np.isin(places, small)), len(small)

    def _rewrite(self, keys: pa.ChunkedArray) -> None:
        """The rows end up in one new fragment, outside every index."""
        with self.commit() as lance:
            lance.update(one_of(self.key, keys.to_pylist()), values_sql={self.key: self.key})

    def versions(self, older_than: timedelta = timedelta(0)) -> int:
        """From the files' times, which takes a fraction of what asking LanceDB does."""
        cutoff, found = time.time() - older_than.total_seconds(), 0
        for file in self._manifests():
            with suppress(FileNotFoundError):
                found += not older_than or file.stat().st_mtime < cutoff
        return found

    def _replaced_versions(self) -> list[datetime]:
        """When each version was made that a newer one replaced over `GRACE` ago, and then that newer one."""
        if self.versions(older_than=GRACE) < 2:
            return []
        made = (
            version["timestamp"].astimezone() for version in self.read(lambda lance: lance.list_versions())
        )
        cutoff = datetime.now().astimezone() - GRACE
        return sorted(moment for moment in made if moment <= cutoff)

    def compact(self) -> None:
        """Merges fragments, refreshes indexes, and drops the versions that were replaced over `GRACE` ago."""
        with self.commit() as lance:
            lance.optimize(cleanup_older_than=_FOREVER, compaction_options=_COMPACTION)
            # LanceDB ages a version from its making, and would drop a month-old one that a search opened
            # just now. It takes an age, not a time, so this call must come after the slow one.
            if len(old := self._replaced_versions()) > 1:
                age = datetime.now().astimezone() - old[-1] + timedelta(seconds=1)
                lance.optimize(cleanup_older_than=age, compaction_options=_COMPACTION)

    def keep_compact(self) -> None:
        """For a long run of small writes, each of which costs more the more fragments there are."""
        if self.small_fragments() > _MOST_FRAGMENTS:
            self.compact()

    def scrub(self) -> None:
        """Leaves no deleted row, old version or half-written file on disk."""
        if not self._folder.exists():
            return
        for name in self._index_names():  # an index keeps the values of deleted rows until it is built anew
            if name.startswith("by_"):
                self._build_index(name.removeprefix("by_"))
        with self.commit() as lance, warnings.catch_warnings(action="ignore"):
            lance.optimize(
                cleanup_older_than=timedelta(0),
                delete_unverified=True,  # safe, since every writer takes the lock that we hold
                compaction_options=_COMPACTION | {"materialize_deletions_threshold": 0.0},
            )
