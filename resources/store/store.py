"""A tenant's tables and locks."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
from filelock import FileLock

from noesis_assets.resources.store import schemas, versioning
from noesis_assets.resources.store.caches import Cache, VectorCache
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.search_table import ChunkTable, SearchTable, SummaryTable
from noesis_assets.resources.store.table import Table, store_errors

AnyTable = TypeVar("AnyTable", bound=Table)


class Store:
    """Opening creates what is missing and migrates what is old. A complete store opens without a write."""

    def __init__(self, layout: StoreLayout) -> None:
        self.layout = layout
        self._write_lock = FileLock(layout.locks / "write", poll_interval=0.01)
        self._own_revisions: deque[str] = deque(maxlen=50_000)  # those from which only we have written
        self._latest = ""
        with store_errors(f"open the store at {layout.root}"):
            self._open_tables()

    def _open_tables(self) -> None:
        layout = self.layout
        if versioning.stored_format(layout) != versioning.current_format():
            with self.writing():
                versioning.migrate(layout)
        self.manifest = self._open(Table, layout.public, "manifest", schemas.MANIFEST)
        self.documents = self._open(Table, layout.public, "documents", schemas.DOCUMENTS)
        self.chunks = self._open(ChunkTable, layout.public, "chunks", schemas.CHUNKS)
        self.symbols = self._open(Table, layout.public, "symbols", schemas.SYMBOLS)
        self.edges = self._open(Table, layout.public, "edges", schemas.EDGES)
        self.summaries = self._open(SummaryTable, layout.public, "summaries", schemas.SUMMARIES)
        self.analyses = self._open(Table, layout.private, "analyses", schemas.ANALYSES)
        self.journal = self._open(Table, layout.private, "journal", schemas.JOURNAL)
        self.endpoints = self._open(Table, layout.private, "endpoints", schemas.ENDPOINTS)
        self.replies = self._open(Cache, layout.private, "replies", schemas.REPLIES)
        self.commits = self._open(Table, layout.private, "commits", schemas.COMMITS)
        self.labels = self._open(Table, layout.private, "labels", schemas.LABELS)
        self.departed = self._open(Table, layout.private, "departed", schemas.DEPARTED)
        self.forgotten = self._open(Table, layout.private, "forgotten", schemas.FORGOTTEN)
        self.conversions = self._open(Cache, layout.private, "conversions", schemas.CONVERSIONS)
        self.vectors = self._open(VectorCache, layout.private, "vectors", schemas.VECTORS)
        # Without an index, even an empty one, keyword search neither stems nor folds case.
        for table in self.searched:
            if table.unindexed() is None:
                table.build_keyword_index()

    def _open(self, kind: type[AnyTable], folder: Path, name: str, schema: pa.Schema) -> AnyTable:
        return kind(folder / f"{name}.lance", schema, self.writing)

    @property
    def public(self) -> list[Table]:
        """Each table before the ones that are computed from it."""
        return [self.manifest, self.documents, self.chunks, self.symbols, self.edges, self.summaries]

    @property
    def searched(self) -> list[SearchTable]:
        return [self.chunks, self.summaries]

    @property
    def per_source(self) -> list[Table]:
        """Those whose rows go when their source does."""
        return [*self.public, self.analyses, self.journal, self.commits]

    @property
    def tables(self) -> list[Table]:
        caches = self.conversions, self.vectors, self.replies
        return [*self.per_source, *caches, self.labels, self.departed, self.forgotten, self.endpoints]

    def source_names(self) -> set[str]:
        return set().union(*(table.values("source") for table in self.public))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The write lock. Hold it around a read and the write that depends on it. It can be nested."""
        if self._write_lock.is_locked:
            yield
            return
        with self._write_lock:
            before = self.layout.revision()
            try:
                yield
            finally:
                self._note_own_step(before, self.layout.revision())

    def revision_since(self, start: str) -> str | None:
        """The current revision, if our own writes alone led to it from `start`."""
        current = self.layout.revision()
        return (
            current
            if current == start or (current == self._latest and start in self._own_revisions)
            else None
        )

    def _note_own_step(self, before: str, after: str) -> None:
        if before != self._latest:
            self._own_revisions.clear()
        self._own_revisions.append(before)
        self._latest = after

    def stage_lock(self, source: str, stage: str) -> FileLock:
        """Lets one process at a time work on a stage of a source. Take it before the write lock."""
        return FileLock(self.layout.locks / f"{source}.{stage}")
