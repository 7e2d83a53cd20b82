"""Opening and reading one LanceDB table."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any, Self

import lancedb
import pyarrow as pa
import pyarrow.compute as pc
from tenacity import Retrying, retry_if_exception_message, stop_after_attempt

from noesis_assets.domain.errors import StoreError
from noesis_assets.resources.bucket import BucketPath, storage_options
from noesis_assets.resources.store.places import Place, entries, version_mark
from noesis_assets.resources.store.sql import one_of

Row = dict[str, Any]

KEYS_PER_QUERY = 4096
FEW_KEYS = 256  # more are found sooner by one scan of the key column than by an index
# By default these grow to several GB, much of it filled with versions that are never read again.
_CACHES = {"index_cache_size_bytes": 128 * 2**20, "metadata_cache_size_bytes": 8 * 2**20}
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
        return lancedb.connect(str(self.folder), storage_options=options, session=session)


class Readable:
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
        self._opened: tuple[str, Any] | None = None  # a version's mark, and the table at that version
        self._has_objects = False
        self._remembered: dict[object, tuple[str, Any]] = {}

    @property
    def _lance(self) -> Any:
        """At its latest version. Left to see to that, LanceDB would list all versions at every call."""
        if (opened := self._opened) is None:
            self.create_if_missing()
        mark = version_mark(self._folder)
        if opened is None or opened[0] != mark:
            opened = self._opened = mark, self._database.connection.open_table(self.name)
        return opened[1]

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
                self._database.connection.create_table(self.name, schema=self.schema, exist_ok=True)

    def _manifests(self) -> list[Place]:
        return entries(self._folder / "_versions", ".manifest")

    def read[T](self, query: Callable[[Any], T]) -> T:
        """Runs a query on the latest version, and again if `gc` removed that version's files meanwhile."""
        with store_errors(f"read the {self.name} table"):
            return _RETRY_IF_CLEANED_UP.copy()(lambda: query(self._lance))

    def remembered[T](self, make: Callable[[Self], T]) -> T:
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

    def get(self, keys: Collection[str], columns: Sequence[str] | None = None, by: str = "") -> Iterator[Row]:
        """The rows with these keys, or with these values in the column `by`."""
        names, key = list(columns or self.schema.names), by or self.key

        def take(_: Any) -> pa.Table:
            version = self.pinned()
            found = self._keys_in(version, key)
            row_ids = found["_rowid"].filter(pc.is_in(found[key], pa.array(keys, pa.string())))
            if not len(row_ids):
                return self.schema.empty_table()
            return version.take_row_ids(row_ids.to_pylist()).select(names).to_arrow()

        if len(keys) > FEW_KEYS and not self._is_unwritten:
            for batch in self.read(take).to_batches(KEYS_PER_QUERY):
                yield from batch.to_pylist()
        elif keys:
            yield from self.rows(names, one_of(key, keys))

    def fingerprint(self, columns: Sequence[str], where: str) -> str:
        """Of these columns of the matching rows, in whatever order they are stored."""
        found = (column.cast(pa.string()).fill_null("") for column in self.arrow(columns, where).columns)
        lines = pc.binary_join_element_wise(*found, "\0").combine_chunks().sort()
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\0")
        return hashlib.sha256(joined[0].as_buffer()).hexdigest()[:32]

    def count(self, where: str | None = None) -> int:
        return 0 if self._is_unwritten else int(self.read(lambda lance: lance.count_rows(where)))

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

    def _keys_in(self, lance: Any, key: str = "") -> pa.Table:
        return lance.search().select([key or self.key]).with_row_id(True).limit(None).to_arrow()
