"""Who fetched, approved, rejected or changed what, and when. It holds no text, and is kept for good."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from noesis_assets.domain.callers import Caller
from noesis_assets.resources.fetcher.addresses import page_path
from noesis_assets.resources.store.sql import all_of, equals
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.workspace import Workspace


class Event(NamedTuple):
    action: str
    path: str
    content_hash: str = ""
    detail: str = ""


def record(workspace: Workspace, caller: Caller, events: Iterable[Event]) -> None:
    shared = caller._asdict() | {"tenant_id": workspace.tenant, "time": datetime.now(UTC)}
    if rows := [event._asdict() | shared for event in events]:
        workspace.store.audit.append(rows)
        workspace.store.audit.keep_compact()


def audit_trail(
    workspace: Workspace, wanted: Mapping[str, str | None], limit: int, offset: int = 0
) -> list[Row]:
    """The latest first. `wanted` has values by column."""
    if not workspace.layout.exists():
        return []
    where = all_of(
        *(
            equals(column, page_path(value) if column == "path" else value)
            for column, value in wanted.items()
            if value
        )
    )
    events = workspace.store.audit.arrow(where=where).sort_by([("time", "descending"), ("path", "ascending")])
    rows: list[Row] = events.slice(offset, limit).to_pylist()
    return rows
