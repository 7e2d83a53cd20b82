"""Finding symbols by name, and following their calls."""

from noesis_assets.domain.errors import UsageError
from noesis_assets.graph.graph import CALLS, CONTAINS
from noesis_assets.parsing.outline import CLASS, CONSTRUCTORS, FILE
from noesis_assets.resources.store.sql import all_of, equals, one_of, quote
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row

COLUMNS = ["symbol_id", "source", "kind", "name", "path", "start_line", "end_line"]
_CHOICES_SHOWN = 8


def find_symbols(store: Store, reference: str, scope: str | None) -> list[Row]:
    """Those with a qualified name that is `reference` or ends in it. `PATH:NAME` looks in one file.

    There are several for overloads, and for namesakes in different files. Different names are an error.
    """
    path, _, rest = reference.partition(":")
    readings = [
        (None, reference.removesuffix("()")),
        *[(equals("path", path), rest)] * (not rest.startswith(":")),
    ]
    for place, name in readings:
        tails = " OR ".join(f"ends_with(name, {quote(separator + name)})" for separator in ("::", "."))
        for named in (equals("name", name), tails):
            rows = store.symbols.rows(COLUMNS, all_of(scope, place, named, f"kind != '{FILE}'"))
            classes = {row["name"] for row in rows if row["kind"] == CLASS}
            # A constructor has the name of its class, which is what people mean by it.
            rows = [
                row
                for row in rows
                if not any(row["name"].startswith(f"{c}{s}") for c in classes for s in ":.")
            ]
            names = sorted({row["name"] for row in rows})
            if len(names) > 1:
                more = f" and {len(names) - _CHOICES_SHOWN} more" * (len(names) > _CHOICES_SHOWN)
                raise UsageError(
                    f"{reference} could mean {', '.join(names[:_CHOICES_SHOWN])}{more}: name one."
                )
            if rows:
                return in_order(rows)
    return []


def callers_of(store: Store, symbols: list[Row]) -> list[Row]:
    """Those of a class include those of its constructors. A file stands for its top-level code."""
    ids = {row["symbol_id"] for row in symbols}
    for row in symbols:
        if row["kind"] == CLASS:
            own = row["name"].replace("::", ".").rpartition(".")[2]
            members = linked(store, {row["symbol_id"]}, CONTAINS)
            ids |= {
                m["symbol_id"]
                for m in members
                if m["name"].removeprefix(row["name"]).lstrip(":.") in (own, *CONSTRUCTORS)
            }
    return linked(store, ids, CALLS, backwards=True)


def callees_of(store: Store, symbols: list[Row]) -> list[Row]:
    return linked(store, {row["symbol_id"] for row in symbols}, CALLS)


def linked(store: Store, ids: set[str], kind: str, backwards: bool = False) -> list[Row]:
    near, far = ("to_id", "from_id") if backwards else ("from_id", "to_id")
    found = store.edges.values(far, f"{equals('kind', kind)} AND {one_of(near, ids)}")
    return in_order(list(store.symbols.get(found, COLUMNS)))


def in_order(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row["source"], row["path"], row["start_line"] or 0, row["name"]))
