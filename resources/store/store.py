"""A tenant's tables and locks."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from noesis_assets.resources.store import schemas, versioning
from noesis_assets.resources.store.caches import Cache, VectorCache
from noesis_assets.resources.store.claim import Claim
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.locks import locks_of
from noesis_assets.resources.store.pages import Pages
from noesis_assets.resources.store.readable import Database, store_errors
from noesis_assets.resources.store.search_table import ChunkTable, SearchTable, SummaryTable
from noesis_assets.resources.store.table import Table


class Store:
    """Opening creates what is missing and migrates what is old. A complete store opens without a write."""

    def __init__(self, layout: StoreLayout) -> None:
        self.layout = layout
        self._locks = locks_of(layout)
        self._claim = None if layout.is_local else Claim(layout)
        self._writer: int | None = None  # the thread that holds the write lock
        self._own_revisions: deque[str | None] = deque(maxlen=50_000)  # those from which only we have written
        self._latest: str | None = ""
        with store_errors(f"open the store at {layout.root}"):
            self._open_tables()

    def _open_tables(self) -> None:
        layout = self.layout
        if versioning.stored_format(layout) != versioning.current_format():
            with self.writing():
                versioning.migrate(layout)
        public, private = Database(layout.public, self.writing), Database(layout.private, self.writing)
        self.manifest = Table(public, "manifest", schemas.MANIFEST, "doc_id path content_hash")
        self.documents = Table(public, "documents", schemas.DOCUMENTS, "doc_id")
        self.chunks = ChunkTable(public, "chunks", schemas.CHUNKS, "chunk_id doc_id")
        self.symbols = Table(public, "symbols", schemas.SYMBOLS)
        self.edges = Table(public, "edges", schemas.EDGES)
        self.summaries = SummaryTable(public, "summaries", schemas.SUMMARIES, "summary_id node_id doc_id")
        self.analyses = Table(private, "analyses", schemas.ANALYSES)
        self.journal = Table(private, "journal", schemas.JOURNAL)
        self.endpoints = Table(private, "endpoints", schemas.ENDPOINTS)
        self.replies = Cache(private, "replies", schemas.REPLIES, "key")
        self.commits = Table(private, "commits", schemas.COMMITS)
        self.labels = Table(private, "labels", schemas.LABELS)
        self.departed = Table(private, "departed", schemas.DEPARTED)
        self.forgotten = Table(private, "forgotten", schemas.FORGOTTEN)
        self.pages = Pages(private, layout)
        self.audit = Table(private, "audit", schemas.AUDIT)
        self.conversions = Cache(private, "conversions", schemas.CONVERSIONS, "key")
        self.vectors = VectorCache(private, "vectors", schemas.VECTORS, "key")
        for table in self.public:  # other clients open these
            table.create_if_missing()
        # Without an index, even an empty one, keyword search neither stems nor folds case.
        for table in self.searched:
            if table.unindexed() is None:
                table.build_keyword_index()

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
        return [
            *self.per_source,
            *caches,
            self.labels,
            self.departed,
            self.forgotten,
            self.endpoints,
            self.pages,
            self.audit,
        ]

    def source_names(self) -> set[str]:
        return set().union(*(table.values("source") for table in self.public))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The write lock. Hold it around a read and the write that depends on it. It can be nested."""
        with self._locks.holding("write"):
            if self._claim:
                self._claim.renew()
            if self._writer == threading.get_ident():
                yield
                return
            before, self._writer = self.layout.revision(), threading.get_ident()
            try:
                yield
            finally:
                self._writer = None
                self._note_own_step(before, self.layout.revision())

    def revision_since(self, start: str | None) -> str | None:
        """The current revision, if our own writes alone led to it from `start`."""
        current = self.layout.revision()
        return (
            current
            if current == start or (current == self._latest and start in self._own_revisions)
            else None
        )

    def _note_own_step(self, before: str | None, after: str | None) -> None:
        if before != self._latest:
            self._own_revisions.clear()
        self._own_revisions.append(before)
        self._latest = after

    def stage_shared(self, source: str, stage: str) -> AbstractContextManager[None]:
        """The same lock as `stage_lock`, for any number of workers at once."""
        return self._locks.marking(f"{source}.{stage}")

    def stage_lock(self, source: str, stage: str, wait: bool = True) -> AbstractContextManager[object]:
        """Lets one process at a time work on a stage of a source. Take it before the write lock.

        A thread can take it again while it holds it. Unless it is to `wait`, it raises TimeoutError.
        """
        return self._locks.holding(f"{source}.{stage}", wait)
