"""`noesis up`: starting, reloading and ending the watcher, the HTTP server and Dagster together."""

import errno
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from filelock import FileLock, Timeout

from noesis_assets.config.home import Home
from noesis_assets.domain.errors import NoesisError, UsageError
from noesis_assets.live.dagster_services import LOOPBACK, DagsterServices
from noesis_assets.live.source import Tell

_RETRY_SECONDS = 60


class Service:
    """Making one claims the home and the ports, and starts nothing."""

    def __init__(self, home: Home, port: int, dagster_port: int, tell: Tell, stack: ExitStack) -> None:
        self._home = home
        self._tell = tell
        self._stack = stack
        stack.enter_context(_only_one(home))
        self._socket = stack.enter_context(_listen(port, "--port"))
        self._reserved = stack.enter_context(_listen(dagster_port, "--dagster-port"))
        self.url, self.dagster_url = (
            f"http://{LOOPBACK}:{held.getsockname()[1]}" for held in (self._socket, self._reserved)
        )

    def start(self) -> None:
        from noesis_assets.live.desk import Desk
        from noesis_assets.live.watcher import Watcher
        from noesis_assets.orchestration.instance import open_instance
        from noesis_assets.server.app import serving

        home, stack = self._home, self._stack
        with open_instance(home):
            self._watcher = Watcher(home, self._tell)
        stack.callback(lambda: self._watcher.close())
        port = self._reserved.getsockname()[1]
        self._reserved.close()
        self._dagster = stack.enter_context(
            closing(DagsterServices(str(home.root), str(home.dagster_home), port))
        )
        stack.callback(lambda: self._watcher.close())  # first, since Dagster takes seconds
        stack.enter_context(closing(Desk(home, lambda: self._watcher)))
        stack.enter_context(serving(self._socket, lambda: self._watcher))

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
                self._reload()
                refused = None
            except NoesisError as error:
                if settings != refused:
                    self._tell(f"Changes wait until this is mended: {error}")
                refused, retry_at = settings, time.monotonic() + _RETRY_SECONDS

    def _reload(self) -> None:
        from noesis_assets.live.watcher import Watcher
        from noesis_assets.stages.versions import code_versions

        old, self._watcher = self._watcher, Watcher(self._home, self._tell)
        old.close()
        if self._watcher.settings != old.settings:
            self._tell("The new settings are in force.")
        if code_versions(self._watcher.settings) != code_versions(old.settings):
            threading.Thread(target=self._dagster.reload, daemon=True).start()


@contextmanager
def _only_one(home: Home) -> Iterator[None]:
    with home.lock():
        lock = FileLock(home.state / "up.lock", timeout=0)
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
