"""`noesis up`: starting, reloading and ending the watcher, the HTTP server and Dagster together."""

import errno
import gc
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from noesis_assets.config.home import Home
from noesis_assets.domain.errors import NoesisError, UsageError
from noesis_assets.live.dagster_services import LOOPBACK, DagsterServices

if TYPE_CHECKING:
    from noesis_assets.server.backend import Backend
    from noesis_assets.stages.workspace import Workspace

_RETRY_SECONDS = 60
_LOCK = "up.lock"


class Service:
    """Making one claims the home and the ports, and starts nothing."""

    def __init__(
        self, home: Home, port: int, dagster_port: int, tell: Callable[[str], None], stack: ExitStack
    ) -> None:
        self._home = home
        self._tell = tell
        self._stack = stack
        stack.enter_context(_only_one(home))
        self._socket = stack.enter_context(_listen(port, "--port"))
        self._reserved = stack.enter_context(_listen(dagster_port, "--dagster-port"))
        self.url, self.dagster_url = (
            f"http://{LOOPBACK}:{held.getsockname()[1]}" for held in (self._socket, self._reserved)
        )

    def start(self, tenant: str) -> str:
        """Returns a link that signs in to the web app as this tenant."""
        from noesis_assets.live.desk import Desk
        from noesis_assets.live.follower import Follower
        from noesis_assets.live.watcher import Watcher
        from noesis_assets.orchestration.instance import open_instance

        home, stack = self._home, self._stack
        self._follower = stack.enter_context(closing(Follower(home)))
        with open_instance(home):
            self._watcher = Watcher(home, self._follower, self._tell)
        port = self._reserved.getsockname()[1]
        self._reserved.close()
        self._dagster = stack.enter_context(
            closing(DagsterServices(str(home.root), str(home.dagster_home), port))
        )
        stack.callback(lambda: self._watcher.close())  # first, since Dagster takes seconds
        stack.enter_context(closing(Desk(home, lambda: self._watcher)))
        return f"{self.url}/#key={self._serve().sign_in_key(tenant)}"

    def _serve(self) -> Backend:
        from noesis_assets.live.publisher import Publisher
        from noesis_assets.resources.converter.pool import Converter
        from noesis_assets.server.app import serving
        from noesis_assets.server.backend import Backend
        from noesis_assets.web.coordinator import Coordinator

        def workspace(tenant: str) -> Workspace:
            return self._watcher.workspace(tenant)

        stack = self._stack
        converter = stack.enter_context(closing(Converter()))
        coordinator = stack.enter_context(
            closing(Coordinator(workspace, Publisher(self._follower), converter))
        )
        coordinator.start()
        backend = Backend(workspace, coordinator, lambda: self._watcher.events.is_running, self.dagster_url)
        stack.enter_context(serving(self._socket, backend))
        return backend

    def run_forever(self) -> None:
        refused, retry_at = None, 0.0
        while True:
            time.sleep(0.5)
            if not self._dagster.is_running:
                raise NoesisError(f"Dagster has stopped: see {self._dagster.log}.")
            if self._watcher.is_current() and self._watcher.events.is_running:
                continue
            settings = self._home.settings_mark()
            if settings == refused and time.monotonic() < retry_at:
                continue
            try:
                self._reload(is_recovery=refused is not None)
                refused = None
            except (NoesisError, OSError) as error:
                if settings != refused:
                    self._tell(f"Changes wait until this is mended: {error}")
                refused, retry_at = settings, time.monotonic() + _RETRY_SECONDS

    def _reload(self, is_recovery: bool) -> None:
        from noesis_assets.live.watcher import Watcher
        from noesis_assets.stages.versions import code_versions

        old, self._watcher = self._watcher, Watcher(self._home, self._follower, self._tell, self._watcher)
        old.close()
        before, now = old.settings, self._watcher.settings
        self._follower.stop_if_outdated(before, now)
        if is_recovery or now != before:
            self._tell("The settings are in force.")
        if is_recovery or code_versions(now) != code_versions(before):
            threading.Thread(target=self._dagster.reload, daemon=True).start()
        del old
        gc.collect()  # it is in a cycle, and holds the tables' caches


@contextmanager
def _only_one(home: Home) -> Iterator[None]:
    with home.lock():
        lock = FileLock(home.state / _LOCK, timeout=0.5)
    try:
        held = lock.acquire()
    except Timeout:
        raise UsageError(f"`noesis up` is already running for {home.root}.") from None
    with held:
        yield


def _listen(port: int, option: str) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise UsageError(f"Port {port} {cause}: choose another with {option}.") from None


def is_up(home: Home) -> bool:
    try:
        with FileLock(home.state / _LOCK, timeout=0) if (home.state / _LOCK).exists() else nullcontext():
            return False
    except Timeout:
        return True
