"""One LanceDB table. Each write is one commit, made under the store's write lock."""

from collections.abc import Collection

import pyarrow as pa

from noesis_assets.domain.batching import batches
from noesis_assets.resources.store.readable import FEW_KEYS, KEYS_PER_QUERY
from noesis_assets.resources.store.readable import Row as Row
from noesis_assets.resources.store.sql import one_of
from noesis_assets.resources.store.tended import Tended


class Table(Tended):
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
        if len(keys) <= FEW_KEYS or not self._index_names():
            for part in batches(keys, FEW_KEYS):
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

    def drop_repeats(self, column: str, where: str) -> None:
        with self._lock():
            if extra := self.repeated(column, where):
                self.delete(f"_rowid IN ({', '.join(str(row['_rowid']) for row in extra)})")

    def _to_arrow(self, rows: list[Row]) -> pa.Table:
        schema = pa.schema(field for field in self.schema if field.name in rows[0])
        return pa.Table.from_pylist(rows, schema)
