"""The end of `handoff` that runs in `noesis up`."""

import json
import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import Any

from noesis_assets.config.home import Home
from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.errors import NoesisError
from noesis_assets.domain.progress import Advance, Stopped
from noesis_assets.domain.results import StageResult, merged
from noesis_assets.live import handoff
from noesis_assets.live.watcher import Watcher
from noesis_assets.resources.store.locks import working_on
from noesis_assets.retrieval.search import search
from noesis_assets.stages.pipeline import run_stages
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.report import SyncReport
from noesis_assets.syncing.sync import sync
from noesis_assets.syncing.targets import resolve_targets


class Desk:
    def __init__(self, home: Home, current: Callable[[], Watcher]) -> None:
        self._current = current
        self._installed = handoff.installation()
        self._file = handoff.address_file(home)
        self._folder = tempfile.mkdtemp(prefix="noesis-")  # a socket's path must be short
        secret = secrets.token_bytes(32)
        self._listener = Listener(f"{self._folder}/socket", "AF_UNIX", 64, secret)
        self._file.unlink(missing_ok=True)
        with open(os.open(self._file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump([self._listener.address, secret.hex()], file)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._file.unlink(missing_ok=True)
        self._listener.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _accept(self) -> None:
        while os.path.exists(self._folder):
            with suppress(OSError, EOFError, AuthenticationError):
                threading.Thread(target=self._answer, args=(self._listener.accept(),), daemon=True).start()

    def _answer(self, connection: Connection) -> None:
        with connection, suppress(OSError, EOFError, Stopped):
            tenant, terms, task, arguments = connection.recv()
            watcher = self._current()
            workspace = watcher.workspace(tenant)
            reply: tuple[int, Any] = handoff.DECLINED, None
            try:
                if watcher.is_current() and terms == handoff.terms_of(workspace, self._installed):
                    work: Any = search if task == "search" else partial(_sync, watcher, connection)
                    reply = handoff.DONE, work(workspace, *arguments)
            except NoesisError as error:
                reply = handoff.FAILED, error
            connection.send(reply)


def _sync(
    watcher: Watcher, connection: Connection, warm: Workspace, targets: Sequence[str], allow_removals: bool
) -> SyncReport | None:
    """Does all the stages at once, and leaves their record to the watcher."""

    def run(workspace: Workspace, source: Source, options: SyncOptions) -> dict[str, StageResult]:
        with working_on(workspace.layout, source.name):
            results = run_stages(workspace, source, options)
            watcher.sources[workspace.tenant, source.name].unrecorded.put(merged([results]))
        return results

    with Workspace(warm.home, warm.tenant, partial(_progress, connection)) as workspace:
        workspace.borrow_models(warm)
        # A new source ends this watcher.
        if workspace.settings != warm.settings or resolve_targets(workspace, targets).new:
            return None
        return sync(workspace, targets, allow_removals=allow_removals, run=run)


@contextmanager
def _progress(connection: Connection, label: str, total: int) -> Iterator[Advance]:
    def send(kind: int, value: object) -> None:
        try:
            connection.send((kind, value))
        except OSError:  # the command was interrupted
            raise Stopped from None

    send(handoff.BEGUN, (label, total))
    yield partial(send, handoff.ADVANCED)
    send(handoff.ENDED, None)
