"""The review flow's routes. They validate, and leave the work to the coordinator's queue."""

from fastapi import APIRouter, HTTPException

from noesis_assets.server.backend import Access, Accessed
from noesis_assets.server.bodies import Fetch, IngestDirect, IngestSelected, Selection
from noesis_assets.web.coordinator import MOST_WAITING
from noesis_assets.web.reviews import Item, Reviews
from noesis_assets.web.tasks import Tasks
from noesis_assets.web.views import PageView, ReviewView, TaskView, page_views, review_view, task_view

router = APIRouter(tags=["Web pages"])


@router.post("/crawler/fetch-for-review", status_code=202)
def fetch_for_review(body: Fetch, access: Accessed) -> ReviewView:
    """Fetches pages in the background. Nothing enters the index."""
    _require_room(access)
    review = Reviews(access.workspace).open(body.urls, access.caller(body), is_queued=True)
    access.backend.coordinator.queue_review(access.key.tenant, review.session_id)
    return review_view(access.workspace, review)


@router.get("/crawler/review-sessions")
def review_sessions(access: Accessed) -> list[ReviewView]:
    """The sessions in which something is still to be decided, the latest first."""
    return [review_view(access.workspace, review) for review in Reviews(access.workspace).waiting()]


@router.get("/crawler/review-session/{session_id}")
def review_session(
    session_id: str, access: Accessed, full_text: bool = False, url: str | None = None
) -> ReviewView:
    """The previews, or only that of `url`."""
    reviews = Reviews(access.workspace)
    review = reviews.all.get(session_id)
    if url is not None:
        review.items = list(review.pick([url]).values())

    def text_of(item: Item) -> str | None:
        return reviews.text(session_id, item) if full_text else None

    return review_view(access.workspace, review, text_of)


@router.post("/crawler/ingest-selected", status_code=202)
def ingest_selected(body: IngestSelected, access: Accessed) -> TaskView:
    """Ingests exactly the previewed bytes."""
    return _start(access, body, body.session_id)


@router.post("/crawler/ingest-direct", status_code=202)
def ingest_direct(body: IngestDirect, access: Accessed) -> TaskView:
    """Fetches and ingests with no review."""
    return _start(access, body, None)


@router.post("/crawler/reject")
def reject(body: Selection, access: Accessed) -> ReviewView:
    """Erases previews."""
    reviews = Reviews(access.workspace)
    reviews.reject(body.session_id, body.urls, access.caller(body))
    return review_view(access.workspace, reviews.all.get(body.session_id))


@router.get("/crawler/pages")
def pages(access: Accessed, changed: bool = False) -> list[PageView]:
    """The ingested pages, or only those whose change waits for approval."""
    return page_views(access.workspace, "pending_hash != ''" if changed else None)


@router.get("/tasks/{task_id}")
def task(task_id: str, access: Accessed) -> TaskView:
    """A task is `done` once its pages are searchable."""
    found = Tasks(access.workspace).all.get(task_id)
    return task_view(
        access.workspace, found, lambda url: access.backend.coordinator.ephemeral_text(task_id, url)
    )


def _start(access: Access, body: IngestDirect | IngestSelected, session_id: str | None) -> TaskView:
    _require_room(access)
    started = Tasks(access.workspace).open(
        body.urls, body.mode, access.caller(body), session_id, is_queued=True
    )
    access.backend.coordinator.queue_task(access.key.tenant, started)
    return task_view(access.workspace, started, lambda url: None)


def _require_room(access: Access) -> None:
    if access.backend.coordinator.is_full(access.key.tenant):
        raise HTTPException(
            429, f"{MOST_WAITING} requests of this tenant are unfinished.", {"Retry-After": "10"}
        )
