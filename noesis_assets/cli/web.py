"""`noesis web`: the review flow from a terminal."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from noesis_assets.cli.terminal import Terminal, counted, one_line
from noesis_assets.cli.web_pages import audit, list_, refresh, remove
from noesis_assets.cli.wiring import command, group, id_options, own_caller
from noesis_assets.domain.errors import UsageError

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace
    from noesis_assets.web.changes import Change
    from noesis_assets.web.tasks import IngestMode
    from noesis_assets.web.views import ReviewView, TaskView

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@group()
def web() -> None:
    """Fetch web pages, review them, and ingest the ones that you want."""


@command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@id_options
def fetch(workspace: Workspace, terminal: Terminal, urls: tuple[str, ...], **ids: str) -> int:
    """Fetch pages and show their previews. Nothing enters the index."""
    from noesis_assets.web.reviews import Reviews
    from noesis_assets.web.snapshots import PageReader
    from noesis_assets.web.views import review_view

    reviews = Reviews(workspace)
    session_id = reviews.open(urls, own_caller(**ids)).session_id
    try:
        view = review_view(workspace, reviews.fill(session_id, PageReader(workspace)))
    except BaseException:
        reviews.abandon(session_id, "Its command was stopped.")
        raise
    terminal.json(view.model_dump(mode="json"))
    _show_review(terminal, view)
    return 1 if any(item.error for item in view.items) else 0


@command()
@click.argument("which", metavar="[URL or SESSION]...", nargs=-1)
@click.option("--full", is_flag=True, help="Show the whole text of each preview.")
def review(workspace: Workspace, terminal: Terminal, which: tuple[str, ...], full: bool) -> None:
    """Show the previews and the changed pages that wait for a decision."""
    from noesis_assets.web.changes import change_of
    from noesis_assets.web.choices import resolve_choices
    from noesis_assets.web.reviews import Reviews
    from noesis_assets.web.views import page_views, review_view

    reviews = Reviews(workspace)
    if which:
        choices = resolve_choices(workspace, which)
        found = [reviews.all.get(session_id) for session_id in choices.previews]
        for session in found:
            session.items = list(session.pick(choices.previews[session.session_id]).values())
        changed = choices.changes
    else:
        found, changed = reviews.waiting(), [page.url for page in page_views(workspace, "pending_hash != ''")]
    views = [
        review_view(
            workspace, session, partial(reviews.text, session.session_id) if full else lambda item: None
        )
        for session in found
    ]
    changes = [change_of(workspace, url) for url in changed]
    terminal.json(
        {
            "sessions": [view.model_dump(mode="json") for view in views],
            "changes": [c.model_dump() for c in changes],
        }
    )
    for view in views:
        _show_review(terminal, view)
    for change in changes:
        _show_change(terminal, change)
    if not (views or changes):
        terminal.line("Nothing waits for review.")


@command()
@click.argument("which", metavar="URL or SESSION...", nargs=-1, required=True)
@click.option(
    "--mode",
    type=click.Choice(["rag", "archive", "ephemeral"]),
    default="rag",
    help="archive calls no model; ephemeral only prints the text.",
)
@click.option("--direct", is_flag=True, help="Fetch the URLs now, with no review.")
@id_options
def ingest(
    workspace: Workspace,
    terminal: Terminal,
    which: tuple[str, ...],
    mode: IngestMode,
    direct: bool,
    **ids: str,
) -> int:
    """Index previewed pages, exactly as they were previewed, or approve a page's change."""
    from noesis_assets.stages.embedder_choice import model_to_write
    from noesis_assets.syncing.publishing import publish_now
    from noesis_assets.web.changes import decide
    from noesis_assets.web.choices import Choices, resolve_choices
    from noesis_assets.web.snapshots import PageReader
    from noesis_assets.web.source import listed_web_source
    from noesis_assets.web.tasks import Tasks
    from noesis_assets.web.views import task_view

    caller, tasks = own_caller(**ids), Tasks(workspace)
    choices = Choices() if direct else resolve_choices(workspace, which)
    if choices.changes and mode != "rag":
        raise UsageError("A changed page keeps its mode: approve it, then use `noesis doc set --mode`.")
    if mode != "ephemeral":
        model_to_write(workspace)
    batches: dict[Any, Any] = {None: which} if direct else choices.previews
    texts: dict[str, str] = {}
    views = []
    for task in [tasks.open(urls, mode, caller, session_id) for session_id, urls in batches.items() if urls]:
        done = tasks.run(task.task_id, PageReader(workspace), publish_now, texts.__setitem__)
        views.append(task_view(workspace, done, texts.get))
    callers = [decide(workspace, url, True, caller) for url in choices.changes]
    problems = publish_now(workspace, listed_web_source(workspace), callers[0]) if callers else []
    return _report(
        terminal, views, choices.changes, [problem.reason for problem in problems if problem.behind]
    )


@command()
@click.argument("which", metavar="URL or SESSION...", nargs=-1, required=True)
def reject(workspace: Workspace, terminal: Terminal, which: tuple[str, ...]) -> None:
    """Erase previews, or turn down a page's change and keep its approved text."""
    from noesis_assets.web.changes import decide
    from noesis_assets.web.choices import resolve_choices
    from noesis_assets.web.reviews import Reviews

    choices, reviews, rejected = resolve_choices(workspace, which, ("ready",)), Reviews(workspace), []
    for session_id, urls in choices.previews.items():
        if urls:
            reviews.reject(session_id, urls, own_caller())
            rejected += urls
    for url in choices.changes:
        decide(workspace, url, False, own_caller())
    terminal.json({"rejected": rejected + choices.changes})
    terminal.line(f"Rejected {counted(len(rejected + choices.changes), 'page')}.")


def _show_review(terminal: Terminal, view: ReviewView) -> None:
    for item in view.items:
        terminal.line(one_line(item.url), "red" if item.error else "cyan", bold=True)
        if item.state == "ready":
            terminal.line(
                one_line(f"    {item.title}  ({item.content_type}, {item.chars:,} characters)"), bold=True
            )
        shown = item.text or " ".join(item.snippet.split()) or item.error or f"({item.state})"
        terminal.paragraph("\n".join(filter(None, [item.warning, shown])), "    ")
        terminal.line()
    if any(item.state == "ready" for item in view.items):
        terminal.line(
            f"Index some with `noesis web ingest URL...`, or all with `noesis web ingest {view.session_id}`."
        )
        terminal.line(f"The previews expire at {view.expires_at.astimezone():%Y-%m-%d %H:%M}.\n")


def _show_change(terminal: Terminal, change: Change) -> None:
    terminal.line(one_line(f"{change.url} has changed"), "cyan", bold=True)
    for line in change.diff.split("\n")[2:]:
        terminal.line(f"    {line}", _DIFF_COLOURS.get(line[:1]))
    terminal.line("Decide with `noesis web ingest URL` or `noesis web reject URL`.\n")


def _report(terminal: Terminal, views: list[TaskView], approved: list[str], behind: list[str]) -> int:
    documents = [document for view in views for document in view.documents]
    failed = {url: reason for view in views for url, reason in view.failed.items()}
    completed = [*(document.url for document in documents), *approved]
    notices = [*(view.notice for view in views if view.notice), *behind]
    terminal.json(
        {
            "completed": completed,
            "failed": failed,
            "documents": [document.model_dump() for document in documents],
            "trace_ids": [view.trace_id for view in views],
        }
    )
    for document in documents:
        if document.text is not None:
            terminal.line(one_line(document.url), "cyan", bold=True)
            terminal.line(f"{document.text}\n")
    for text in (*(f"{url}: {reason}" for url, reason in failed.items()), *notices):
        terminal.notice(text, "red")
    if not any(view.mode == "ephemeral" for view in views):
        terminal.line(f"Ingested {counted(len(completed), 'page')}.", "green" if completed else None)
    return 1 if failed or notices else 0


for _command in (fetch, review, ingest, reject, list_, refresh, remove, audit):
    web.add_command(_command)
