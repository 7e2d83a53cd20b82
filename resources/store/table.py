"""One LanceDB table. Each write is one commit, made under the store's write lock."""

import hashlib
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.index import BTree
from tenacity import Retrying, retry_if_exception_message, stop_after_attempt

from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import StoreError
from noesis_assets.resources.bucket import BucketPath, storage_options
from noesis_assets.resources.store.places import Place, entries, version_mark
from noesis_assets.resources.store.sql import one_of

Row = dict[str, Any]

KEYS_PER_QUERY = 4096
LARGE = 5000  # rows; from here on, a lookup by index is quicker than a scan
_FEW_KEYS = 256  # more are found sooner by one scan of the key column than by an index
GRACE = timedelta(minutes=10)  # how long a running search may go on reading a replaced version
_FOREVER = timedelta(days=10_000)
_MOST_FRAGMENTS = 200
_TINY_FRAGMENT, _MOST_TINY = 256, 4  # each fragment adds a millisecond to a search
# Compaction leaves full fragments alone, so small ones bound both its work and its memory.
_ROWS_PER_FRAGMENT = 8192
# By default these grow to several GB, much of it filled with versions that are never read again.
_CACHES = {"index_cache_size_bytes": 128 * 2**20, "metadata_cache_size_bytes": 8 * 2**20}
_COMPACTION = {
    "target_rows_per_fragment": _ROWS_PER_FRAGMENT,
    "num_threads": 1,
    "batch_size": 512,
    "io_buffer_size": 16 * 2**20,
}
_RETRY_IF_CLEANED_UP = Retrying(
    retry=retry_if_exception_message(match=r"(?is).*(not found|no such file)"),
    stop=stop_after_attempt(5),
    reraise=True,
)


@contextmanager
def store_errors(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).split(", /")[0].split("\n")[0]  # the rest is a place in Lance's source
        raise StoreError(f"Could not {action}: {cause}. Once that is mended, run it again.") from error


class Database:
    """A folder of tables, which share one connection and one write lock."""

    def __init__(self, folder: Place, lock: Callable[[], AbstractContextManager[None]]) -> None:
        self.folder = folder
        self.lock = lock

    @cached_property
    def connection(self) -> Any:
        session = lancedb.Session(**_CACHES)
        options = storage_options() if isinstance(self.folder, BucketPath) else None
        return lancedb.connect(
            str(self.folder), storage_options=options, read_consistency_interval=timedelta(0), session=session
        )


class Table:
    """The first column of the schema is the key. The table is opened, or created, when it is first needed."""

    def __init__(self, database: Database, name: str, schema: pa.Schema, lookups: str = "") -> None:
        """`lookups` names the columns that get an index once the table is large."""
        self.name = name
        self.key: str = schema.names[0]
        self._lookups = lookups.split()
        self.schema = schema
        self._database = database
        self._folder = database.folder / f"{name}.lance"
        self._lock = database.lock
        self._opened: Any = None
        self._has_objects = False
        self._remembered: dict[object, tuple[str, Any]] = {}

    @property
    def _lance(self) -> Any:
        if self._opened is None:
            self.create_if_missing()
        if self._opened is None:
            self._opened = self._database.connection.open_table(self.name)
        return self._opened

    @property
    def _is_unwritten(self) -> bool:
        """Many tables never get a row, and this takes a hundredth of the time of a query."""
        data = self._folder / "data"
        try:
            if isinstance(data, BucketPath):  # which costs a request, so it is asked only until it has some
                self._has_objects = self._has_objects or data.first() is not None
                return not self._has_objects
            data.stat()
        except OSError as error:  # one that may not be read is not empty
            return isinstance(error, FileNotFoundError)
        return False

    def create_if_missing(self) -> None:
        if not self._manifests():
            with self._lock():
                self._opened = self._database.connection.create_table(
                    self.name, schema=self.schema, exist_ok=True
                )

    def _manifests(self) -> list[Place]:
        return entries(self._folder / "_versions", ".manifest")

    def read[T](self, query: Callable[[Any], T]) -> T:
        """Runs a query on the latest version, and again if `gc` removed that version's files meanwhile."""
        with store_errors(f"read the {self.name} table"):
            return _RETRY_IF_CLEANED_UP.copy()(query, self._lance)

    def remembered[T](self, make: Callable[[Table], T]) -> T:
        """What `make` gives for this table, which is made again only after a commit, whoever's it was."""
        mark = version_mark(self._folder)
        if (found := self._remembered.get(make)) is None or found[0] != mark:
            found = self._remembered[make] = mark, make(self)
        made: T = found[1]
        return made

    def pinned(self) -> Any:
        """The LanceDB table as it is now, for several queries that must all see the same version."""
        snapshot = self.read(lambda _: self._database.connection.open_table(self.name))
        snapshot.checkout(snapshot.version)
        return snapshot

    def arrow(self, columns: Sequence[str] | None = None, where: str | None = None) -> pa.Table:
        names = list(columns or self.schema.names)

        def scan(lance: Any) -> pa.Table:
            query = lance.search().select(names).limit(None)
            return (query.where(where) if where else query).to_arrow()

        return self.schema.empty_table().select(names) if self._is_unwritten else self.read(scan)

    def rows(self, columns: Sequence[str] | None = None, where: str | None = None) -> list[Row]:
        rows: list[Row] = self.arrow(columns, where).to_pylist()
        return rows

    def values(self, column: str, where: str | None = None) -> set[str]:
        return set(self.arrow([column], where)[column].unique().to_pylist())

    def get(self, keys: Collection[str], columns: Sequence[str] | None = None) -> Iterator[Row]:
        names = list(columns or self.schema.names)

        def take(_: Any) -> pa.Table:
            version = self.pinned()
            found = version.search().select([self.key]).with_row_id(True).limit(None).to_arrow()
            row_ids = found["_rowid"].filter(pc.is_in(found[self.key], pa.array(keys, pa.string())))
            if not len(row_ids):
                return self.schema.empty_table()
            return version.take_row_ids(row_ids.to_pylist()).select(names).to_arrow()

        if len(keys) > _FEW_KEYS and not self._is_unwritten:
            for batch in self.read(take).to_batches(KEYS_PER_QUERY):
                yield from batch.to_pylist()
        elif keys:
            yield from self.rows(names, one_of(self.key, keys))

    def fingerprint(self, columns: Sequence[str], where: str) -> str:
        """Of these columns of the matching rows, in whatever order they are stored."""
        found = (column.cast(pa.string()).fill_null("") for column in self.arrow(columns, where).columns)
        lines = pc.binary_join_element_wise(*found, "\0").combine_chunks().sort()
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\0")
        return hashlib.sha256(joined[0].as_buffer()).hexdigest()[:32]

    def count(self, where: str | None = None) -> int:
        return 0 if self._is_unwritten else int(self.read(lambda lance: lance.count_rows(where)))

    @contextmanager
    def commit(self) -> Iterator[Any]:
        """Yields the LanceDB table, for one change."""
        with self._lock(), store_errors(f"write the {self.name} table"):
            yield self._lance

    def append(self, rows: list[Row]) -> None:
        if rows:
            data = self._to_arrow(rows)
            with self.commit() as lance:
                lance.add(data)

    def upsert(self, rows: list[Row], replacing: str | None = None) -> None:
        """Writes the rows by key, and deletes the other rows that match `replacing`.

        A column that the rows lack keeps its value.
        """
        if not rows:
            return self.delete(replacing) if replacing else None
        return self._merge(self._to_arrow(rows), self.key, replacing)

    def _merge(self, data: pa.Table, on: str, replacing: str | None = None) -> None:
        """With `replacing`, LanceDB uses no index and scans the whole table."""
        with self.commit() as lance:
            merge = lance.merge_insert(on).when_matched_update_all().when_not_matched_insert_all()
            merge = merge.when_not_matched_by_source_delete(replacing) if replacing else merge
            merge.execute(data, on_bad_vectors="null")  # or it refuses a null vector

    def replace(self, where: str, rows: list[Row]) -> None:
        """Makes `rows` the only ones that match `where`, which they must all do."""
        with self._lock():
            self.upsert(rows, replacing=where) if self.count(where) else self.append(rows)

    def update(self, where: str, **values: object) -> None:
        if self.count(where):
            with self.commit() as lance:
                lance.update(where=where, values=values)

    def update_keys(self, keys: list[str], **values: str) -> None:
        """An update copies whole rows. A merge by the key's index writes only these columns."""
        if len(keys) <= _FEW_KEYS or not self._index_names():
            for part in batches(keys, _FEW_KEYS):
                self.update(one_of(self.key, part), **values)
            return
        data = pa.table({self.key: keys} | {name: [value] * len(keys) for name, value in values.items()})
        with self.commit() as lance:
            lance.merge_insert(self.key).when_matched_update_all().execute(data)

    def delete(self, where: str) -> None:
        if self.count(where):
            with self.commit() as lance:
                lance.delete(where)

    def delete_keys(self, keys: Collection[str]) -> None:
        for part in batches(keys, 16 * KEYS_PER_QUERY):
            self.delete(one_of(self.key, part))

    def repeated(self, column: str, where: str) -> list[Row]:
        """Each row whose `column` repeats an earlier row's, with its `_rowid`."""
        if self._is_unwritten:
            return []
        columns = list({column, self.key, "path"})
        found = self.read(
            lambda lance: lance.search().where(where).select(columns).with_row_id(True).limit(None).to_arrow()
        )
        firsts = found.group_by(column).aggregate([("_rowid", "min")])
        rows: list[Row] = found.join(
            firsts.select(["_rowid_min"]), "_rowid", "_rowid_min", "left anti"
        ).to_pylist()
        return rows

    def drop_repeats(self, column: str, where: str) -> None:
        with self._lock():
            if extra := self.repeated(column, where):
                self.delete(f"_rowid IN ({', '.join(str(row['_rowid']) for row in extra)})")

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
            found = self.read(
                lambda lance: lance.search().select([self.key]).with_row_id(True).limit(None).to_arrow()
            )
            row_ids = found["_rowid"].to_numpy()
            fragments, sizes = np.unique(row_ids >> 32, return_counts=True)  # a row's id is its address
            if len(tiny := fragments[sizes < _TINY_FRAGMENT]) > _MOST_TINY:
                keys = found[self.key].filter(np.isin(row_ids >> 32, tiny)).to_pylist()
                with self.commit() as lance:
                    lance.update(one_of(self.key, keys), values_sql={self.key: self.key})

    def version_ages(self) -> list[timedelta]:
        """From the files' times, which takes a fraction of what asking LanceDB does."""
        now, ages = time.time(), []
        for file in self._manifests():
            with suppress(FileNotFoundError):
                ages.append(timedelta(seconds=now - file.stat().st_mtime))
        return ages

    def _replaced_versions(self) -> list[datetime]:
        """When each version was made that a newer one replaced over `GRACE` ago, and then that newer one."""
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

    def _to_arrow(self, rows: list[Row]) -> pa.Table:
        schema = pa.schema(field for field in self.schema if field.name in rows[0])
        return pa.Table.from_pylist(rows, schema)
