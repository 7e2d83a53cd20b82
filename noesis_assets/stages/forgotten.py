"""Keeping forgotten files out, at their path whatever it holds and with their bytes wherever they move."""

from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.identity import ANONYMOUS


def forgotten_row(doc_id: str, source: str, path: str, content_hash: str) -> Row:
    key = digest(doc_id, source, path, content_hash)
    return {"key": key, "doc_id": doc_id, "source": source, "path": path, "content_hash": content_hash}


class Forgotten:
    def __init__(self, store: Store, source: str) -> None:
        self._source = source
        self._rows = store.forgotten.rows()
        self._by_path = {row["path"]: row["doc_id"] for row in self._rows if row["source"] == source}
        self._by_hash = {
            row["content_hash"]: row["doc_id"] for row in self._rows if row["content_hash"] not in ANONYMOUS
        }

    @property
    def paths(self) -> set[str]:
        return set(self._by_path)

    def among(self, files: dict[str, str]) -> dict[str, Row]:
        """Of these paths with their hashes, the forgotten ones, each with the row that records it."""
        found = ((path, self._by_path.get(path) or self._by_hash.get(files[path])) for path in files)
        return {
            path: forgotten_row(doc_id, self._source, path, files[path]) for path, doc_id in found if doc_id
        }

    def unrecorded(self, rows: dict[str, Row]) -> list[Row]:
        recorded = {row["key"] for row in self._rows}
        return [row for row in rows.values() if row["key"] not in recorded]
