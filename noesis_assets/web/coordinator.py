"""The queue behind the HTTP API. It decides nothing, and only says when work is done and with what."""

import sys
import threading
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from cachetools import TTLCache

from noesis_assets.config.settings import DEFAULT_TENANT
from noesis_assets.domain.errors import NoesisError, NotFound
from noesis_assets.resources.converter.pool import Converter
from noesis_assets.resources.fetcher.fetcher import Fetcher
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.publishing import Publish
from noesis_assets.web.records import erase_expired
from noesis_assets.web.reviews import Reviews
from noesis_assets.web.snapshots import PageReader
from noesis_assets.web.tasks import Task, Tasks

MOST_WAITING = 100  # jobs of one tenant
_AT_ONCE = 4  # of those that fetch, and as many approvals, which no slow site may hold up
_EPHEMERAL_SECONDS, _EPHEMERAL_CHARS = 900, 200_000_000
_SWEEP_SECONDS = 30
_IDLE_SWEEPS = 20  # after which the converter's workers give their memory back


class Coordinator:
    """`warm` gives a tenant's workspace with its models loaded."""

    def __init__(self, warm: Callable[[str], Workspace], publish: Publish, converter: Converter) -> None:
        self.publish = publish
        self._warm = warm
        self._converter = converter
        self._fetcher = Fetcher()
        self._pools: dict[tuple[str, bool], ThreadPoolExecutor] = defaultdict(
            partial(ThreadPoolExecutor, _AT_ONCE)
        )
        self._waiting: Counter[str] = Counter()
        self._ephemeral: TTLCache[tuple[str, str], str] = TTLCache(
            _EPHEMERAL_CHARS, _EPHEMERAL_SECONDS, getsizeof=len
        )
        self._users = self._idle_sweeps = 0
        self._guard = threading.Lock()
        self._closed = threading.Event()

    def start(self) -> None:
        """Takes up what an earlier process left unfinished, and from now on erases what expires."""
        for tenant in self._tenants():
            workspace = self._warm(tenant)
            for review in Reviews(workspace).all:
                if review.is_queued and review.unfetched:
                    self.queue_review(tenant, review.session_id)
            for task in Tasks(workspace).all:
                if task.is_queued and task.status == "running":
                    self.queue_task(tenant, task)
        threading.Thread(target=self._sweep, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for pool in list(self._pools.values()):
            pool.shutdown(wait=False, cancel_futures=True)

    def is_full(self, tenant: str) -> bool:
        return self._waiting[tenant] >= MOST_WAITING

    def queue_review(self, tenant: str, session_id: str) -> None:
        self._queue(
            tenant,
            lambda workspace: Reviews(workspace).fill(session_id, PageReader(workspace, self._fetcher)),
            lambda workspace, reason: Reviews(workspace).abandon(session_id, reason),
        )

    def queue_task(self, tenant: str, task: Task) -> None:
        task_id = task.task_id

        def hold(url: str, text: str) -> None:
            with self._guard, suppress(ValueError):  # one text may be larger than all the room
                self._ephemeral[task_id, url] = text

        self._queue(
            tenant,
            lambda workspace: Tasks(workspace).run(
                task_id, PageReader(workspace, self._fetcher), self.publish, hold
            ),
            lambda workspace, reason: Tasks(workspace).abandon(task_id, reason),
            fetches=not task.session_id,
        )

    def ephemeral_text(self, task_id: str, url: str) -> str | None:
        with self._guard:
            return self._ephemeral.get((task_id, url))

    @contextmanager
    def workspace(self, tenant: str) -> Iterator[Workspace]:
        """One that outlasts a reload of the settings, which a tenant's first page sets off."""
        warm = self._warm(tenant)
        with self._guard:
            self._users, self._idle_sweeps = self._users + 1, 0
        try:
            with Workspace(warm.home, tenant, converter=self._converter) as workspace:
                workspace.borrow_models(warm)
                yield workspace
        finally:
            with self._guard:
                self._users -= 1

    def _queue(
        self,
        tenant: str,
        work: Callable[[Workspace], object],
        abandon: Callable[[Workspace, str], None],
        fetches: bool = True,
    ) -> None:
        def run() -> None:
            try:
                with suppress(NotFound), self.workspace(tenant) as workspace:  # it may expire meanwhile
                    work(workspace)
            except Exception as error:
                is_foreseen = isinstance(error, NoesisError | OSError)
                if self._closed.is_set():
                    return
                if not is_foreseen:  # without its message, which may quote an ephemeral page
                    print(type(error).__name__, file=sys.stderr)
                    traceback.print_tb(error.__traceback__)
                abandon(self._warm(tenant), str(error) if is_foreseen else "An internal error ended it.")
            finally:
                with self._guard:
                    self._waiting[tenant] -= 1

        with self._guard:
            self._waiting[tenant] += 1
            self._pools[tenant, fetches].submit(run)

    def _tenants(self) -> list[str]:
        return self._warm(DEFAULT_TENANT).layout.tenants()

    def _sweep(self) -> None:
        while not self._closed.wait(_SWEEP_SECONDS):
            with suppress(NoesisError, OSError):
                for tenant in self._tenants():
                    erase_expired(self._warm(tenant).layout)
            with self._guard:
                self._ephemeral.expire()
                self._idle_sweeps += not self._users
                if self._idle_sweeps == _IDLE_SWEEPS:
                    self._converter.close()
