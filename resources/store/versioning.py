"""The store's format number, and the migrations from one number to the next."""

from collections.abc import Callable
from contextlib import nullcontext

from noesis_assets.domain.errors import UsageError
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.places import write


def _keep_linked_declarations(layout: StoreLayout) -> None:
    """A file's row in `symbols` gains them, in place of their hash in `documents`."""
    from noesis_assets.resources.store.readable import Database  # an idle sync must not load LanceDB

    connection = Database(layout.public, nullcontext).connection
    for table in map(connection.open_table, connection.list_tables().tables):
        if table.name == "symbols" and "declarations" not in table.schema.names:
            table.add_columns({"declarations": "''"})
        if table.name == "documents" and "interface" in table.schema.names:
            table.drop_columns(["interface"])


MIGRATIONS: list[Callable[[StoreLayout], None]] = [_keep_linked_declarations]
"""Entry n, counted from 1, turns format n into n + 1. A crash repeats it, so it must bear a second run."""


def current_format() -> int:
    return len(MIGRATIONS) + 1


def stored_format(layout: StoreLayout) -> int | None:
    """None for a new store. Raises UsageError for one that this release cannot read."""
    if not layout.exists():
        return None
    try:
        number = int(layout.format_file.read_bytes())
    except FileNotFoundError, ValueError:
        raise UsageError(
            f"{layout.format_file} is missing or damaged: restore it, or point store.uri at an empty folder."
        ) from None
    if number > current_format():
        raise UsageError(
            f"The store at {layout.root} has format {number}, from a newer Noesis; this one reads up to "
            f"{current_format()}. Upgrade Noesis. Nothing was changed."
        )
    return number


def migrate(layout: StoreLayout) -> None:
    """Brings the store to the current format. Call it under the write lock."""
    number = stored_format(layout)
    if number is None:
        write(layout.format_file, f"{current_format()}\n")
        return
    for reached, migration in enumerate(MIGRATIONS[number - 1 :], number + 1):
        migration(layout)
        write(layout.format_file, f"{reached}\n")
