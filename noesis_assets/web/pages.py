"""Putting pages into the web source and taking them out. The assets do the rest."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from noesis_assets.domain.callers import REQUEST_IDS, Caller, caller_of
from noesis_assets.domain.errors import NotFound
from noesis_assets.domain.states import Mode
from noesis_assets.resources.fetcher.addresses import page_path
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.extraction import Extractor
from noesis_assets.stages.forgotten import Forgotten
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.snapshots import PageReader, Snapshot
from noesis_assets.web.source import listed_web_source, web_source

IN_STEP = {"pending_hash": "", "declined": "", "error": "", "missed": False, "gone_since": None}


def find_pages(workspace: Workspace, urls: Sequence[str]) -> list[Row]:
    paths = list(dict.fromkeys(map(page_path, urls)))
    pages = (
        {page["url"]: page for page in workspace.store.pages.get(paths)} if workspace.layout.exists() else {}
    )
    if missing := next((path for path in paths if path not in pages), None):
        raise NotFound(f"There is no page {missing}: `noesis web list` shows them.")
    return [pages[path] for path in paths]


def forgotten_among(workspace: Workspace, snapshots: Collection[Snapshot]) -> Collection[str]:
    forgotten = Forgotten(workspace.store, web_source(workspace).name)
    return forgotten.among({snapshot.url: snapshot.file.content_hash for snapshot in snapshots}).keys()


def approve(
    workspace: Workspace, snapshots: list[Snapshot], mode: Mode, caller: Caller, reviewed: bool
) -> None:
    """Approving what a page already is changes nothing. An id that the caller leaves out keeps its value."""
    if not snapshots:
        return
    store = workspace.store
    listed_web_source(workspace)
    reader = PageReader(workspace)
    with store.writing():
        old = {page["url"]: page for page in store.pages.get([snapshot.url for snapshot in snapshots])}
        rows, changed = [], []
        for snapshot in snapshots:
            page = old.get(snapshot.url) or dict.fromkeys(REQUEST_IDS, "")
            # Once reviewed, a page's changes always wait for approval.
            is_reviewed = reviewed or bool(page.get("reviewed"))
            row = page | caller.ids | {"mode": mode, "reviewed": is_reviewed}
            is_same = not reviewed and snapshot.url in old and reader.reads_the_same(page, snapshot)
            row |= IN_STEP if is_same else content_of(snapshot)
            if any(
                row[name] != page.get(name) for name in row.keys() - {"trace_id", "approved_at", "checked_at"}
            ):
                rows.append(row)
                changed.append(snapshot)
        save_contents(workspace, changed)
        action = "approved" if reviewed else "ingested"
        record(workspace, caller, (Event(action, s.url, s.file.content_hash, mode) for s in changed))
        store.pages.upsert(rows)


def content_of(snapshot: Snapshot) -> Row:
    """The columns of a page that serves this snapshot."""
    now = datetime.now(UTC)
    return IN_STEP | {
        **{
            name: getattr(snapshot, name)
            for name in ("url", "final_url", "media_type", "etag", "last_modified")
        },
        "content_hash": snapshot.file.content_hash,
        "size": snapshot.file.size,
        "approved_at": now,
        "checked_at": now,
    }


def save_contents(workspace: Workspace, snapshots: list[Snapshot]) -> None:
    for snapshot in snapshots:
        workspace.store.pages.contents.write(snapshot.file.content_hash, snapshot.data)
    Extractor(workspace, web_source(workspace)).keep([(s.file, s.extract) for s in snapshots])


def remove_pages(workspace: Workspace, urls: Sequence[str], caller: Caller) -> list[str]:
    pages = find_pages(workspace, urls)
    for page in pages:
        record(
            workspace,
            caller.following(caller_of(page)),
            [Event("removed", page["url"], page["content_hash"])],
        )
    workspace.store.pages.delete_keys([page["url"] for page in pages])
    workspace.store.pages.drop_unused_files()
    return [page["url"] for page in pages]
