"""The live watcher of every source in a home, for one version of its settings."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from noesis_assets.config.home import Home
from noesis_assets.config.settings import DEFAULT_TENANT
from noesis_assets.domain.progress import Advance, Stopped
from noesis_assets.domain.states import Mode
from noesis_assets.live.events import FileEvents
from noesis_assets.live.follower import Follower
from noesis_assets.live.places import Places
from noesis_assets.live.source import LiveSource, Tell
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.stages.embedder_choice import model_to_write
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace, workspaces_of
from noesis_assets.syncing.vetting import vet_models

_BUCKET_SECONDS = 30  # each look at a store in a bucket is a request


class Watcher:
    """It begins by bringing each source up to date. What gives no events is left to its sensor."""

    def __init__(self, home: Home, follower: Follower, tell: Tell, before: Watcher | None = None) -> None:
        self._home = home
        self._closed = threading.Event()
        self._is_outdated = False
        self._settings_mark = home.settings_mark()
        self._workspaces = {workspace.tenant: workspace for workspace in workspaces_of(home, self._progress)}
        first = self._workspaces[DEFAULT_TENANT]
        self.settings = first.settings
        used = [workspace for workspace in self._workspaces.values() if workspace.sources]
        is_same_model = before and code_versions(before.settings) == code_versions(first.settings)
        first.borrow_models(before.workspace(DEFAULT_TENANT) if before and is_same_model else first)
        for workspace in used:
            _warm_up(workspace, first)
        self._epochs = {workspace.layout: workspace.store.layout.epoch() for workspace in used}
        self._buckets_due = 0.0
        self.sources = {
            (workspace.tenant, name): LiveSource(workspace, source, follower, tell, self.is_current)
            for workspace in used
            for name, source in workspace.sources.items()
        }
        local = [live for live in self.sources.values() if live.source.is_local]
        self.events = FileEvents({Places(live.source): live.changed.put for live in local}, tell)

    def workspace(self, tenant: str) -> Workspace:
        """With its models loaded and its tables open."""
        if not (workspace := self._workspaces.get(tenant)):
            workspace = Workspace(self._home, tenant)
            workspace.borrow_models(self._workspaces[DEFAULT_TENANT])
        return workspace

    def is_current(self) -> bool:
        """False once the settings have been edited or a store replaced, which takes a new watcher."""
        # For good, since changes are dropped meanwhile.
        asks_buckets = time.monotonic() > self._buckets_due
        self._buckets_due = time.monotonic() + _BUCKET_SECONDS if asks_buckets else self._buckets_due
        self._is_outdated = (
            self._is_outdated
            or self._home.settings_mark() != self._settings_mark
            or any(_is_replaced(*pair) for pair in self._epochs.items() if pair[0].is_local or asks_buckets)
        )
        return not (self._is_outdated or self._closed.is_set())

    def close(self) -> None:
        """Work that is under way ends after its current batch."""
        self._closed.set()
        self.events.close()
        for workspace in self._workspaces.values():
            workspace.close()

    @contextmanager
    def _progress(self, label: str, total: int) -> Iterator[Advance]:
        def advance(done: int) -> None:
            if self._closed.is_set():
                raise Stopped

        advance(0)
        yield advance


def _warm_up(workspace: Workspace, first: Workspace) -> None:
    workspace.borrow_models(first)
    sources = list(workspace.sources.values())
    vet_models(workspace, sources)
    if any(source.settings.mode is Mode.RAG for source in sources):
        workspace.warm_up(model_to_write(workspace))


def _is_replaced(layout: StoreLayout, epoch: str) -> bool:
    try:
        return layout.epoch() != epoch
    except OSError:  # it is away, which whatever needs it reports
        return False
