"""Rechecking pages. What was reviewed changes only by approval, and a failure changes nothing."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import chain

from noesis_assets.domain.batching import batches
from noesis_assets.domain.callers import Caller, caller_of
from noesis_assets.resources.fetcher.addresses import FetchError
from noesis_assets.resources.store.pages import change_name
from noesis_assets.resources.store.sql import older_than
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.pages import IN_STEP, content_of, forgotten_among, save_contents
from noesis_assets.web.snapshots import Outcome, PageReader, Snapshot

OUTCOMES = UNCHANGED, UPDATED, PENDING, FAILED, GONE = "unchanged", "updated", "pending", "failed", "gone"
_LEEWAY = timedelta(minutes=30)  # or an hourly schedule would always come just too early


def due_pages(workspace: Workspace) -> list[Row]:
    if not (hours := workspace.settings.web.refresh_hours):
        return []
    return workspace.store.pages.rows(where=older_than("checked_at", timedelta(hours=hours) - _LEEWAY))


def refresh_pages(workspace: Workspace, pages: list[Row], caller: Caller) -> dict[str, str]:
    """Returns what became of each, by URL."""
    store, reader = workspace.store, PageReader(workspace)
    known = {page["url"]: page for page in pages}
    outcomes: dict[str, str] = {}
    found = chain.from_iterable(reader.read_all(known, known))
    for part in batches(found, 200, lambda pair: len(getattr(pair[1], "data", b"")), 50e6, seconds=10):
        judged = {url: _judge(reader, known[url], outcome) for url, outcome in part}
        snapshots = {url: outcome for url, outcome in part if isinstance(outcome, Snapshot)}
        with store.writing():
            # One that was approved, rejected or removed meanwhile stays as that left it.
            pages = [page for page in store.pages.get(judged) if page == known[page["url"]]]
            barred = forgotten_among(workspace, snapshots.values())
            rows = {page["url"]: page | judged[page["url"]][1] for page in pages if page["url"] not in barred}
            save_contents(workspace, [snapshots[url] for url in rows if judged[url][0] == UPDATED])
            for url, row in rows.items():
                if row["pending_hash"] not in ("", known[url]["pending_hash"]):
                    store.pages.changes.write(change_name(row), snapshots[url].to_bytes())
            _audit(workspace, caller, [(judged[url][0], known[url], row) for url, row in rows.items()])
            store.pages.upsert(list(rows.values()))
        outcomes |= {url: judged[url][0] for url in rows}
    store.pages.drop_unused_files()
    return outcomes


def _judge(reader: PageReader, page: Row, outcome: Outcome) -> tuple[str, Row]:
    """What happened, and the columns that change."""
    now = datetime.now(UTC)
    if isinstance(outcome, FetchError):
        is_missing = outcome.status in (404, 410)
        gone_since = page["gone_since"] or (now if is_missing and page["missed"] else None)
        columns = {"checked_at": now, "error": str(outcome), "missed": is_missing, "gone_since": gone_since}
        # With no validators, a change that was pending is found again if the page returns.
        return (
            (GONE, columns | dict.fromkeys(("pending_hash", "etag", "last_modified"), ""))
            if gone_since
            else (FAILED, columns)
        )
    reached = {"checked_at": now, "error": "", "missed": False, "gone_since": None}
    if outcome is None:
        return PENDING if page["pending_hash"] else UNCHANGED, reached
    reached |= {"etag": outcome.etag, "last_modified": outcome.last_modified}
    if reader.reads_the_same(page, outcome):
        return UNCHANGED, IN_STEP | reached
    if not page["reviewed"] and not reader.may_be_something_else(page, outcome):
        return UPDATED, content_of(outcome)
    if outcome.text_hash == page["declined"]:
        return UNCHANGED, reached | {"pending_hash": ""}
    is_waiting = page["pending_hash"] and reader.pending(page).text_hash == outcome.text_hash
    return PENDING, reached | ({} if is_waiting else {"pending_hash": outcome.file.content_hash})


def _audit(workspace: Workspace, caller: Caller, changes: list[tuple[str, Row, Row]]) -> None:
    """Only what is news, under each page's own ids."""
    events: dict[Caller, list[Event]] = defaultdict(list)
    for outcome, old, new in changes:
        is_back = old["gone_since"] and not new["gone_since"]
        marks = ("content_hash", "pending_hash", "error", "gone_since")
        if (outcome != UNCHANGED or is_back) and any(old[name] != new[name] for name in marks):
            action = "back" if outcome == UNCHANGED else outcome
            event = Event(action, new["url"], new["pending_hash"] or new["content_hash"], new["error"])
            events[caller.following(caller_of(new))].append(event)
    for own, found in events.items():
        record(workspace, own, found)
