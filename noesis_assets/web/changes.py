"""The change of a reviewed page that waits for a decision."""

from difflib import unified_diff

from pydantic import BaseModel

from noesis_assets.domain.callers import Caller, caller_of
from noesis_assets.domain.errors import Conflict
from noesis_assets.domain.extract import Extract
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.pages import content_of, find_pages, save_contents
from noesis_assets.web.snapshots import PageReader


class Change(BaseModel):
    url: str
    content_hash: str
    final_url: str
    diff: str


def change_of(workspace: Workspace, url: str) -> Change:
    reader = PageReader(workspace)
    with workspace.store.writing():  # a refresh would replace the file
        page = _changed_page(workspace, url)
        new = reader.pending(page)
    lines = unified_diff(_lines(reader.approved(page)), _lines(new.extract), "approved", "now", lineterm="")
    return Change(
        url=page["url"], content_hash=page["pending_hash"], final_url=new.final_url, diff="\n".join(lines)
    )


def decide(
    workspace: Workspace, url: str, approve: bool, caller: Caller, content_hash: str | None = None
) -> Caller:
    """With `content_hash`, only that very change is decided. Returns the caller with the page's ids."""
    pages = workspace.store.pages
    with workspace.store.writing():
        page = _changed_page(workspace, url)
        if content_hash not in (None, page["pending_hash"]):
            raise Conflict(f"content_hash: {page['url']} has changed again; read its new diff first.")
        new = PageReader(workspace).pending(page)
        caller = caller.following(caller_of(page))
        if approve:
            save_contents(workspace, [new])
            latest = {name: page[name] for name in ("etag", "last_modified", "checked_at", "gone_since")}
            decided = content_of(new) | latest | caller.ids
        else:
            decided = {"pending_hash": "", "declined": new.text_hash}
        event = Event("approved" if approve else "rejected", page["url"], page["pending_hash"], "a change")
        record(workspace, caller, [event])
        pages.upsert([page | decided])
        pages.drop_unused_files()
    return caller


def _changed_page(workspace: Workspace, url: str) -> Row:
    (page,) = find_pages(workspace, [url])
    if not page["pending_hash"]:
        raise Conflict(f"No change of {page['url']} waits for approval.")
    return page


def _lines(extract: Extract) -> list[str]:
    return [f"Title: {extract.title}", *filter(str.strip, extract.text.split("\n"))]
