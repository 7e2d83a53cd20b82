"""Paid results, stored by content hash and kept for the retention period after their last use."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

import numpy as np

from noesis_assets.domain.batching import batches
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store.readable import KEYS_PER_QUERY
from noesis_assets.resources.store.search_table import Vector
from noesis_assets.resources.store.sql import older_than, one_of
from noesis_assets.resources.store.table import Row, Table


class Cache(Table):
    def use(self, keys: Collection[str], columns: list[str], renew: bool) -> list[Row]:
        """The rows that are there. With `renew`, their retention period starts over."""
        rows = list(self.get(keys, ["key", "unused_since", *columns]))
        if renew:
            self._mark([row["key"] for row in rows if row["unused_since"]], None)
        return rows

    def sweep(self, in_use: Collection[str], retention: timedelta) -> int:
        """Notes which rows have fallen out of use, and deletes and counts those unused for `retention`."""
        marked = self.values("key", "unused_since IS NOT NULL")
        self._mark([key for key in marked if key in in_use], None)
        unmarked = self.values("key", "unused_since IS NULL")
        self._mark([key for key in unmarked if key not in in_use], datetime.now(UTC))
        expired = older_than("unused_since", retention)
        count = self.count(expired)
        self.delete(expired)
        return count

    def _mark(self, keys: list[str], unused_since: datetime | None) -> None:
        for part in batches(keys, 8 * KEYS_PER_QUERY):
            self.update(one_of("key", part), unused_since=unused_since)


def vector_key(model: str, text_hash: str) -> str:
    return digest(model, text_hash)


class VectorCache(Cache):
    def find(self, model: str, text_hashes: Collection[str], renew: bool = False) -> dict[str, Vector]:
        """The stored vectors, by text hash."""
        hashes = {vector_key(model, text_hash): text_hash for text_hash in text_hashes}
        rows = self.use(hashes, ["floats"], renew)
        return {hashes[row["key"]]: np.frombuffer(row["floats"], dtype="<f4") for row in rows}

    def save(self, model: str, embedded: list[tuple[Row, Vector]]) -> None:
        """Takes chunks or summaries with their vectors."""
        self.append(
            [
                {
                    "key": vector_key(model, chunk["text_hash"]),
                    "doc_id": chunk["doc_id"] if "chunk_id" in chunk else "",
                    "floats": vector.astype("<f4").tobytes(),
                }
                for chunk, vector in embedded
            ]
        )
