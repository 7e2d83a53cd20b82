"""Filters for LanceDB. Every value goes through `quote`, so that it stays text."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta


def quote(value: str) -> str:
    # An argument that was not UTF-8 arrives with lone surrogates, which LanceDB cannot take.
    return "'" + value.encode(errors="surrogatepass").decode(errors="replace").replace("'", "''") + "'"


def equals(column: str, value: str) -> str:
    return f"{column} = {quote(value)}"


def one_of(column: str, values: Iterable[str]) -> str:
    listed = ", ".join(map(quote, values))
    return f"{column} IN ({listed})" if listed else "false"


def rows_of(source: str, doc_ids: Iterable[str] | None = None) -> str:
    """A source's rows, or only those of some of its documents."""
    return equals("source", source) + ("" if doc_ids is None else f" AND {one_of('doc_id', doc_ids)}")


def under(paths: Collection[str]) -> str:
    """The rows at these paths, and below them."""
    return " OR ".join([one_of("path", paths), *(f"starts_with(path, {quote(f'{p}/')})" for p in paths)])


def children_of(folder: str) -> str:
    """The rows directly in a folder. The empty one is the source's root."""
    prefix = folder and f"{folder}/"
    too_deep = "%/" * (prefix.count("/") + 1)
    return f"starts_with(path, {quote(prefix)}) AND path NOT LIKE '{too_deep}%'"


def all_of(*conditions: str | None) -> str | None:
    return " AND ".join(f"({condition})" for condition in conditions if condition) or None


def older_than(column: str, age: timedelta) -> str:
    return f"{column} <= timestamp '{datetime.now(UTC) - age:%Y-%m-%d %H:%M:%S.%f}'"
