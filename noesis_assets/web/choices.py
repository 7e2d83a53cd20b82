"""What the arguments of `noesis web review`, `ingest` and `reject` mean."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from noesis_assets.domain.errors import NotFound
from noesis_assets.resources.fetcher.addresses import page_path
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.records import ID
from noesis_assets.web.reviews import Reviews


@dataclass
class Choices:
    previews: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # URLs by session
    changes: list[str] = field(default_factory=list)


def resolve_choices(
    workspace: Workspace, arguments: Sequence[str], states: Sequence[str] = ("ready", "ingested")
) -> Choices:
    """A session alone means all its previews. A URL means its latest preview, else its pending change."""
    reviews, choices = Reviews(workspace), Choices()
    named = [reviews.all.get(given) for given in arguments if ID.fullmatch(given)]
    urls = [given for given in arguments if not ID.fullmatch(given)]
    if not urls:
        for review in named:
            choices.previews[review.session_id] = [i.url for i in review.items if i.state in states]
        return choices
    has_store = workspace.layout.exists()
    changed = workspace.store.pages.values("url", "pending_hash != ''") if has_store and not named else ()
    latest: dict[str, tuple[str, str]] = {}  # a session and the item's state, by path
    for review in named or reviews.all:
        for item in review.items:
            if item.state != "failed":
                latest.setdefault(page_path(item.url), (review.session_id, item.state))
    for url in urls:
        session_id, state = latest.get(page_path(url), ("", ""))
        if page_path(url) in changed and state != "ready":
            choices.changes.append(page_path(url))
        elif state in states:
            choices.previews[session_id].append(url)
        else:
            raise NotFound(f"Nothing waits for review at {url}: run `noesis web fetch` first.")
    return choices
