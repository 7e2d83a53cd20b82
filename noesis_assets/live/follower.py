"""The process that follows the watcher with Dagster runs: the graph, summaries, upkeep and the record.

It is a process of its own, at low priority, because a thread would share the interpreter with the next edit.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from noesis_assets.config.home import Home
from noesis_assets.config.settings import Settings
from noesis_assets.config.source import SyncOptions, Tags
from noesis_assets.domain.errors import NoesisError
from noesis_assets.domain.progress import Stopped
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.process import end_with_parent, tune_process
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace

# Interrupted during its imports, it should end without a traceback.
_START = (
    "import runpy, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "runpy.run_module(sys.argv[1], run_name='__main__')"
)
_NICENESS = 10
_SECONDS_TO_END = 3


class Follower:
    """It starts when it is first needed, and again if it dies. It takes one source at a time."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._turn, self._guard = threading.Lock(), threading.Lock()
        self._is_closed = False
        self._working_on: tuple[str, str] | None = None

    def catch_up(
        self, tenant: str, source: str, earlier: dict[str, StageResult], tags: Tags = ()
    ) -> list[Problem]:
        with self._turn:
            process = self._running()
            assert process.stdin and process.stdout
            self._working_on = tenant, source
            try:
                pickle.dump((self._home, tenant, source, earlier, tags), process.stdin)
                process.stdin.flush()
                outcome: list[Problem] | NoesisError = pickle.load(process.stdout)
            except EOFError, OSError, pickle.UnpicklingError:
                process.kill()
                process.wait()
                outcome = NoesisError("its Dagster run was cut short")
            self._working_on = None
        if self._is_closed:
            raise Stopped
        if isinstance(outcome, NoesisError):
            raise outcome
        return outcome

    def stop_if_outdated(self, before: Settings, now: Settings) -> None:
        """Stopping a run abandons its requests in flight, so only a change that bears on it does that."""

        def bearing(settings: Settings, tenant: str, source: str) -> object:
            shared = settings.model_dump(exclude={"sources", "tenants", "web"})
            return shared, settings.profile_of(tenant), settings.sources_of(tenant).get(source)

        # A run of a source that is new began after the change.
        run = self._working_on
        if run and run[1] in before.sources_of(run[0]) and bearing(before, *run) != bearing(now, *run):
            self._stop()

    def close(self) -> None:
        with self._guard:
            self._is_closed = True
        self._stop()

    def _stop(self) -> None:
        if process := self._process:
            process.send_signal(signal.SIGINT)  # so that Dagster records the end of a run
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with its converters
            process.wait()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._guard:
            if self._is_closed:
                raise Stopped
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-X", "utf8", "-P", "-c", _START, __name__]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
                )
            return self._process


def _serve() -> None:
    tune_process()
    end_with_parent()
    os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    from noesis_assets.orchestration.runs import materialize_source

    warm: Workspace | None = None
    while True:
        home, tenant, source, earlier, tags = pickle.load(sys.stdin.buffer)
        try:
            with Workspace(home, tenant) as workspace:
                if warm and code_versions(warm.settings) == code_versions(workspace.settings):
                    workspace.borrow_models(warm)
                warm = workspace
                results = materialize_source(workspace, source, SyncOptions(tags=tags), earlier)
            outcome: object = [problem for result in results.values() for problem in result.problems]
        except NoesisError as error:
            outcome = error
        replies.write(pickle.dumps(outcome))
        gc.collect()  # a run leaves cycles, with the tables' caches in them


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _serve()
    os._exit(0)  # an ordinary exit would wait for the requests in flight
