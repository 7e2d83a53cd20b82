"""Sessions, tasks and pages as every interface shows them."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from noesis_assets.domain.callers import REQUEST_IDS, Caller
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.records import expiry_of
from noesis_assets.web.reviews import Item, Review
from noesis_assets.web.tasks import IngestMode, Task


class Traced(BaseModel):
    tenant_id: str
    trace_id: str
    case_id: str
    workflow_id: str
    collection_id: str


class ItemView(Item):
    text: str | None = Field(default=None, description="The full text, if it was asked for.")


class ReviewView(Traced):
    session_id: str
    status: Literal["fetching", "ready"]
    expires_at: datetime
    items: list[ItemView]


class TaskDocument(BaseModel):
    url: str
    doc_id: str | None = Field(description="Null when ephemeral.")
    text: str | None = Field(description="Only when ephemeral, and only for 15 minutes.")


class TaskView(Traced):
    task_id: str
    status: Literal["running", "done"]
    mode: IngestMode
    total: int
    accepted: int = Field(description="How many are approved, and searchable once the task is done.")
    completed: list[str]
    failed: dict[str, str]
    documents: list[TaskDocument]
    notice: str = Field(description="What is still behind, such as vectors while the model is down.")


class PageView(Traced):
    url: str
    state: Literal["current", "changed", "failing", "gone"]
    mode: str
    reviewed: bool
    content_hash: str
    approved_at: datetime
    checked_at: datetime
    error: str
    doc_id: str | None


def traced(workspace: Workspace, caller: Caller) -> dict[str, str]:
    return {"tenant_id": workspace.tenant, **{name: getattr(caller, name) for name in REQUEST_IDS}}


def review_view(
    workspace: Workspace, review: Review, text_of: Callable[[Item], str | None] = lambda item: None
) -> ReviewView:
    return ReviewView(
        session_id=review.session_id,
        status="fetching" if review.unfetched else "ready",
        expires_at=expiry_of(review.session_id),
        items=[
            ItemView(**vars(item), text=text_of(item) if item.state == "ready" else None)
            for item in review.items
        ],
        **traced(workspace, review.caller),
    )


def task_view(workspace: Workspace, task: Task, text_of: Callable[[str], str | None]) -> TaskView:
    done = set(task.accepted if task.status == "done" else ())
    documents = [
        TaskDocument(url=u, doc_id=task.doc_ids.get(u), text=text_of(u)) for u in task.urls if u in done
    ]
    is_lost = task.mode == "ephemeral" and any(document.text is None for document in documents)
    return TaskView(
        task_id=task.task_id,
        status=task.status,
        mode=task.mode,
        total=len(task.urls),
        accepted=len(task.accepted),
        completed=[document.url for document in documents],
        failed=task.failed,
        documents=documents,
        notice="Ephemeral text is no longer held: fetch it again." if is_lost else task.notice,
        **traced(workspace, task.caller),
    )


def page_views(workspace: Workspace, where: str | None = None) -> list[PageView]:
    """By URL."""
    pages = workspace.store.pages.rows(where=where) if workspace.layout.exists() else []
    listed = workspace.store.manifest.rows(["path", "doc_id"], "media_type != ''") if pages else []
    ids = {row["path"]: row["doc_id"] for row in listed}
    return [
        PageView(**page, state=_state(page), doc_id=ids.get(page["url"]), tenant_id=workspace.tenant)
        for page in sorted(pages, key=lambda page: page["url"])
    ]


def _state(page: Row) -> Literal["current", "changed", "failing", "gone"]:
    if page["gone_since"]:
        return "gone"
    return "changed" if page["pending_hash"] else "failing" if page["error"] else "current"
