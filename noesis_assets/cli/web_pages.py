"""The `noesis web` commands for pages that are in the index, and the audit trail."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, counted, one_line
from noesis_assets.cli.wiring import command, id_options, own_caller

if TYPE_CHECKING:
    from noesis_assets.domain.callers import Caller
    from noesis_assets.stages.workspace import Workspace


@command("list")
def list_(workspace: Workspace, terminal: Terminal) -> None:
    """List the ingested pages."""
    from noesis_assets.web.views import page_views

    pages = page_views(workspace)
    terminal.json([page.model_dump(mode="json") for page in pages])
    rows = [
        (p.state, p.mode, "yes" if p.reviewed else "no", f"{p.checked_at.astimezone():%Y-%m-%d %H:%M}", p.url)
        for p in pages
    ]
    terminal.table(["STATE", "MODE", "REVIEWED", "CHECKED", "URL"], rows)


@command()
@click.argument("urls", metavar="[URL]...", nargs=-1)
def refresh(workspace: Workspace, terminal: Terminal, urls: tuple[str, ...]) -> int:
    """Recheck pages now, all by default. The change of a reviewed page waits for `noesis web review`."""
    from noesis_assets.web.pages import find_pages
    from noesis_assets.web.refresh import FAILED, OUTCOMES, UNCHANGED, refresh_pages

    store, caller = workspace.require_index(), own_caller().traced()
    outcomes = refresh_pages(workspace, find_pages(workspace, urls) if urls else store.pages.rows(), caller)
    errors = {
        page["url"]: page["error"] for page in store.pages.get(outcomes, ["url", "error"]) if page["error"]
    }
    counts = Counter(outcomes.values())
    terminal.json({**{name: counts[name] for name in OUTCOMES}, "pages": outcomes, "errors": errors})
    for url, outcome in sorted(outcomes.items()):
        if outcome != UNCHANGED:
            terminal.line(one_line(f"{outcome:<8} {url}  {errors.get(url, '')}").rstrip())
    terminal.line(
        f"{', '.join(f'{counts[name]:,} {name}' for name in OUTCOMES if counts[name]) or 'No pages'}."
    )
    return 1 if (outcomes and _is_behind(workspace, terminal, caller)) or counts[FAILED] else 0


@command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
def remove(workspace: Workspace, terminal: Terminal, urls: tuple[str, ...]) -> int:
    """Take pages out of the index. `noesis forget` also erases their text from the caches."""
    from noesis_assets.web.pages import remove_pages

    caller = own_caller().traced()
    removed = remove_pages(workspace, urls, caller)
    is_behind = _is_behind(workspace, terminal, caller)
    terminal.json({"removed": removed})
    terminal.line(f"Removed {counted(len(removed), 'page')}.")
    return 1 if is_behind else 0


@command()
@click.argument("url", required=False)
@click.option(
    "-n", "limit", type=click.IntRange(1), default=50, metavar="N", help="The latest N; 50 by default."
)
@id_options
def audit(workspace: Workspace, terminal: Terminal, url: str | None, limit: int, **ids: str) -> None:
    """Show who fetched, approved, rejected or changed what, and when."""
    from noesis_assets.stages.audit import audit_trail

    events = audit_trail(workspace, {"path": url, **ids}, limit)
    terminal.json([event | {"time": event["time"].isoformat()} for event in events])
    rows = [
        (f"{e['time'].astimezone():%Y-%m-%d %H:%M:%S}", e["actor"], e["action"], e["path"], e["detail"])
        for e in events
    ]
    terminal.table(["TIME", "WHO", "DID", "WHAT", "DETAIL"], rows)


def _is_behind(workspace: Workspace, terminal: Terminal, caller: Caller) -> bool:
    """Syncs the web source."""
    from noesis_assets.syncing.publishing import publish_now
    from noesis_assets.web.source import listed_web_source

    behind = [
        problem for problem in publish_now(workspace, listed_web_source(workspace), caller) if problem.behind
    ]
    terminal.problems(behind)
    return bool(behind)
