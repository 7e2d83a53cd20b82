"""Ingesting chosen or unreviewed pages, as tasks that a restart takes up again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel

from noesis_assets.domain.batching import batches
from noesis_assets.domain.callers import Caller
from noesis_assets.domain.errors import Conflict, NoesisError
from noesis_assets.domain.states import Mode
from noesis_assets.resources.fetcher.addresses import page_path
from noesis_assets.resources.store.sql import one_of
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.publishing import Publish
from noesis_assets.web.pages import approve, forgotten_among
from noesis_assets.web.records import TASKS, Records, erase_expired, new_id
from noesis_assets.web.reviews import Item, Reviews, as_sentence, distinct, fetch_event, why_no_preview
from noesis_assets.web.snapshots import PageReader, Snapshot
from noesis_assets.web.source import listed_web_source

IngestMode = Literal["rag", "archive", "ephemeral"]
HandBack = Callable[[str, str], None]  # takes a URL and its text

_LIFETIME = timedelta(days=7)
_FORGOTTEN = "It was erased with `noesis forget`, and stays out until `noesis forget --undo`."


class Task(BaseModel):
    task_id: str
    caller: Caller
    urls: list[str]
    mode: IngestMode
    session_id: str | None
    is_queued: bool  # as of a review
    status: Literal["running", "done"] = "running"
    accepted: list[str] = []  # approved, or held for the caller, but perhaps not searchable yet
    failed: dict[str, str] = {}
    doc_ids: dict[str, str] = {}
    notice: str = ""


class Tasks:
    def __init__(self, workspace: Workspace) -> None:
        self.all = Records(workspace.layout, TASKS, Task, "task")
        self._workspace = workspace
        self._reviews = Reviews(workspace)

    def open(
        self,
        urls: Sequence[str],
        mode: IngestMode,
        caller: Caller,
        session_id: str | None = None,
        is_queued: bool = False,
    ) -> Task:
        """With a session, the task takes the previewed bytes, and that session's ids where it has none."""
        urls = distinct(urls)
        if session_id is not None:
            review = self._reviews.all.get(session_id)
            if early := next(
                (url for url, item in review.pick(urls).items() if item.state == "fetching"), None
            ):
                raise Conflict(f"urls: {early} is still being fetched.")
            caller = caller.following(review.caller)
        task = Task(
            task_id=new_id(_LIFETIME),
            caller=caller.traced(),
            urls=urls,
            mode=mode,
            session_id=session_id,
            is_queued=is_queued,
        )
        erase_expired(self._workspace.store.layout)
        self.all.save(task.task_id, task)
        return task

    def run(self, task_id: str, reader: PageReader, publish: Publish, hand_back: HandBack) -> Task:
        """Ephemeral pages go to `hand_back`, and nowhere else."""
        task = self.all.get(task_id)
        if task.mode == "ephemeral":  # their text was lost with the process that began this task
            task.accepted = []
        todo = [url for url in task.urls if url not in (*task.accepted, *task.failed)]
        try:
            if task.session_id:
                self._take_previews(task, task.session_id, todo, hand_back)
            else:
                self._take(task, self._fetched(task, todo, reader), hand_back)
            if task.accepted and task.mode != "ephemeral":
                problems = publish(self._workspace, listed_web_source(self._workspace), task.caller)
                task.notice = next((p.reason for p in problems if p.behind and not p.path), "")
        except NoesisError as error:
            task.notice = str(error)
        return self._finish(task)

    def abandon(self, task_id: str, reason: str) -> None:
        self._finish(self.all.get(task_id).model_copy(update={"notice": reason}))

    def _fetched(self, task: Task, urls: list[str], reader: PageReader) -> Iterator[tuple[str, Snapshot]]:
        for finished in reader.read_all(urls):
            record(self._workspace, task.caller, (fetch_event(*pair) for pair in finished))
            for url, outcome in finished:
                if isinstance(outcome, Snapshot):
                    yield url, outcome
                else:
                    task.failed[url] = as_sentence(outcome)

    def _take_previews(self, task: Task, session_id: str, urls: list[str], hand_back: HandBack) -> None:
        with self._reviews.changing(session_id) as review:
            items = review.pick(urls)
            ready = {url: item for url, item in items.items() if item.state == "ready"}
            self._take(
                task, ((url, self._reviews.snapshot(session_id, i)) for url, i in ready.items()), hand_back
            )
            self._repeat(task, {url: item for url, item in items.items() if url not in ready})
            for url in task.accepted:
                if url in ready:
                    ready[url].state = "returned" if task.mode == "ephemeral" else "ingested"
        self._reviews.erase(set(map(page_path, task.accepted)), before=session_id)

    def _repeat(self, task: Task, decided: dict[str, Item]) -> None:
        """A page that this session has already ingested counts as done, and takes the new mode."""
        pages = self._workspace.store.pages
        kept = {page["url"]: page for page in pages.get(list(map(page_path, decided)))}
        for url, item in decided.items():
            page = kept.get(page_path(url))
            if item.state != "ingested" or not page or task.mode == "ephemeral":
                task.failed[url] = (
                    item.error or f"It has no preview, since {why_no_preview(item)}: fetch it again."
                )
                continue
            task.accepted.append(url)
            if page["mode"] != task.mode:
                record(self._workspace, task.caller, [Event("changed mode", page["url"], detail=task.mode)])
                pages.upsert([{"url": page["url"], "mode": task.mode}])

    def _take(self, task: Task, found: Iterable[tuple[str, Snapshot]], hand_back: HandBack) -> None:
        for part in batches(found, 200, lambda pair: len(pair[1].data), 50e6, seconds=1):
            if task.mode == "ephemeral":
                record(
                    self._workspace,
                    task.caller,
                    (Event("returned", s.url, s.file.content_hash) for _, s in part),
                )
                for url, snapshot in part:
                    hand_back(url, snapshot.extract.text)
            else:
                forgotten = forgotten_among(self._workspace, [snapshot for _, snapshot in part])
                task.failed |= {url: _FORGOTTEN for url, snapshot in part if snapshot.url in forgotten}
                wanted = [snapshot for _, snapshot in part if snapshot.url not in forgotten]
                approve(self._workspace, wanted, Mode(task.mode), task.caller, reviewed=bool(task.session_id))
            task.accepted += [url for url, _ in part if url not in task.failed]
            self.all.save(task.task_id, task)

    def _finish(self, task: Task) -> Task:
        """A page counts as completed only if the index has it."""
        store = self._workspace.store
        if task.mode != "ephemeral":
            # After a publication that went well, other bytes can only be a later request's.
            indexed = indexed_pages(self._workspace, list(map(page_path, task.accepted)), bool(task.notice))
            for url in task.accepted:
                if doc_id := indexed.get(page_path(url)):
                    task.doc_ids[url] = doc_id
                else:
                    task.failed[url] = f"It is approved, but waits for the next sync. {task.notice}".strip()
            task.accepted = list(task.doc_ids)
            store.pages.drop_unused_files()
        task.failed |= {url: task.notice for url in task.urls if url not in (*task.accepted, *task.failed)}
        task.status = "done"
        self.all.save(task.task_id, task)
        return task


def indexed_pages(workspace: Workspace, paths: list[str], current: bool) -> dict[str, str]:
    """The doc_id of each page that is searchable, and if `current` with the bytes that are approved."""
    store, columns = workspace.store, ["doc_id", "path", "content_hash"]
    approved = {page["url"]: page["content_hash"] for page in store.pages.get(paths, ["url", "content_hash"])}
    chunked = store.chunks.values("doc_id", one_of("path", paths))
    return {
        row["path"]: row["doc_id"]
        for row in store.documents.rows(columns, one_of("path", paths))
        if (not current or row["content_hash"] == approved.get(row["path"])) and row["doc_id"] in chunked
    }
