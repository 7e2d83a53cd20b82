"""Review sessions: previews of fetched pages, of which nothing is in the index."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Literal

from pydantic import BaseModel

from noesis_assets.domain.callers import Caller
from noesis_assets.domain.errors import Conflict, NotFound, UsageError
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.fetcher.addresses import FetchError, page_path, without_login
from noesis_assets.resources.store.locks import locks_of
from noesis_assets.resources.store.shelf import Shelf
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.records import PREVIEWS, REVIEWS, Records, erase_expired, new_id
from noesis_assets.web.snapshots import Outcome, PageReader, Snapshot

MOST_URLS = 1000
_SNIPPET_CHARS = 500

ItemState = Literal["fetching", "ready", "failed", "ingested", "rejected", "returned", "superseded"]


class Item(BaseModel):
    url: str
    state: ItemState = "fetching"
    title: str = ""
    snippet: str = ""
    content_type: str = ""
    content_hash: str = ""
    chars: int = 0
    final_url: str = ""
    warning: str = ""  # a part of the text is missing
    error: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("fetching", "ready")


class Review(BaseModel):
    session_id: str
    caller: Caller
    items: list[Item]
    is_queued: bool  # the server takes it up again after a restart, but never a command's

    @property
    def unfetched(self) -> list[str]:
        return [item.url for item in self.items if item.state == "fetching"]

    def pick(self, urls: Sequence[str]) -> dict[str, Item]:
        """By the URL as it is spelled here."""
        items = {page_path(item.url): item for item in self.items}
        for url in urls:
            if page_path(url) not in items:
                raise UsageError(f"urls: {url} is not in this review session.")
        return {url: items[page_path(url)] for url in urls}


def distinct(urls: Sequence[str]) -> list[str]:
    """One spelling of each, fit to store."""
    if not 0 < len(urls) <= MOST_URLS:
        raise UsageError(f"urls: give between 1 and {MOST_URLS:,}.")
    first: dict[str, str] = {}
    for url in map(without_login, urls):
        first.setdefault(page_path(url), url)
    return list(first.values())


def fetch_event(url: str, outcome: Outcome) -> Event:
    if isinstance(outcome, Snapshot):
        return Event("fetched", outcome.url, outcome.file.content_hash)
    return Event("failed", page_path(url), detail=str(outcome))


class Reviews:
    def __init__(self, workspace: Workspace) -> None:
        self.all = Records(workspace.layout, REVIEWS, Review, "review session")
        self._workspace = workspace
        self._previews = Shelf(workspace.layout.web / PREVIEWS)
        self._lock = partial(locks_of(workspace.layout).holding, REVIEWS)

    def open(self, urls: Sequence[str], caller: Caller, is_queued: bool = False) -> Review:
        items = [Item(url=url) for url in distinct(urls)]
        erase_expired(self._workspace.store.layout)
        session_id = new_id(timedelta(hours=self._workspace.settings.web.review_hours))
        review = Review(session_id=session_id, caller=caller.traced(), items=items, is_queued=is_queued)
        self.all.save(session_id, review)
        return review

    def fill(self, session_id: str, reader: PageReader) -> Review:
        """Fetches what the session still lacks."""
        review = self.all.get(session_id)
        for finished in reader.read_all(review.unfetched):
            record(self._workspace, review.caller, (fetch_event(*pair) for pair in finished))
            outcomes = dict(finished)
            with self.changing(session_id) as review:
                review.items = [
                    self._previewed(session_id, item.url, outcomes[item.url])
                    if item.state == "fetching" and item.url in outcomes
                    else item
                    for item in review.items
                ]
        return review

    def abandon(self, session_id: str, reason: str) -> None:
        with self.changing(session_id) as review:
            for item in review.pick(review.unfetched).values():
                item.state, item.error = "failed", reason

    def snapshot(self, session_id: str, item: Item) -> Snapshot:
        try:
            return Snapshot.from_bytes(self._previews.read(_name(session_id, item.url)))
        except FileNotFoundError:
            raise Conflict(f"{item.url} has no preview: {why_no_preview(item)}.") from None

    def text(self, session_id: str, item: Item) -> str:
        return self.snapshot(session_id, item).extract.text

    def waiting(self) -> list[Review]:
        """The sessions in which something is still to be decided, the latest first."""
        return [review for review in self.all if any(item.is_open for item in review.items)]

    def reject(self, session_id: str, urls: Sequence[str], caller: Caller) -> None:
        with self.changing(session_id) as review:
            items = review.pick(distinct(urls)).values()
            if taken := next((item for item in items if item.state == "ingested"), None):
                raise Conflict(f"urls: {taken.url} has been ingested: remove its document instead.")
            open_ = [item for item in items if item.is_open]
            events = (Event("rejected", page_path(item.url), item.content_hash) for item in open_)
            record(self._workspace, caller.following(review.caller), events)
            for item in open_:
                item.state = "rejected"
        self.erase({page_path(item.url) for item in open_}, before=session_id)

    def erase(self, paths: Collection[str], before: str = "~") -> None:
        """Drops the previews of these pages, in every session or in those older than one."""
        for found in self.waiting():
            if found.session_id < before and any(page_path(item.url) in paths for item in found.items):
                with suppress(NotFound), self.changing(found.session_id) as review:
                    for item in review.items:
                        if item.is_open and page_path(item.url) in paths:
                            item.state = "superseded"

    @contextmanager
    def changing(self, session_id: str) -> Iterator[Review]:
        """Saves the session afterwards, and erases the preview of each item that has been decided."""
        with self._lock():
            review = self.all.get(session_id)
            yield review
            for item in review.items:
                if item.state != "ready":
                    item.title = item.snippet = ""
            self.all.save(session_id, review)
            kept = {_name(session_id, item.url) for item in review.items if item.state == "ready"}
            self._previews.delete(
                n for n in self._previews.names() if n.startswith(session_id) and n not in kept
            )

    def _previewed(self, session_id: str, url: str, outcome: Outcome) -> Item:
        if not isinstance(outcome, Snapshot):
            return Item(url=url, state="failed", error=as_sentence(outcome))
        self._previews.write(_name(session_id, url), outcome.to_bytes())
        text = outcome.extract.text.strip()
        return Item(
            url=url,
            state="ready",
            title=outcome.title,
            snippet=text[:_SNIPPET_CHARS],
            content_type=outcome.media_type.partition(";")[0],
            content_hash=outcome.file.content_hash,
            chars=len(text),
            final_url=outcome.final_url,
            warning=outcome.extract.problem,
        )


def as_sentence(error: FetchError | None) -> str:
    return f"Not fetched: {error}."


def why_no_preview(item: Item) -> str:
    causes = {"fetching": "it is still being fetched", "returned": "it was returned as ephemeral"}
    return causes.get(item.state, "it could not be fetched" if item.error else f"it was {item.state}")


def _name(session_id: str, url: str) -> str:
    return f"{session_id}.{digest(url)}"
