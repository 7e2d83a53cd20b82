"""A thread that takes all the work that has gathered, so that a burst costs little more than one change."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack


class Lane[T]:
    """`mark` is held from when work arrives until none is left. `work` must not raise."""

    def __init__(
        self, work: Callable[[list[T]], None], mark: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._work = work
        self._mark = mark
        self._waiting: list[T] = []
        self._last_put = 0.0
        self._is_running = False
        self._guard = threading.Lock()

    def put(self, *items: T) -> None:
        with self._guard:
            self._waiting += items
            self._last_put = time.monotonic()
            if not self._is_running:
                held = ExitStack()
                held.enter_context(self._mark())
                self._is_running = True
                threading.Thread(target=self._run, args=(held,), daemon=True).start()

    def take_when_quiet(self, quiet: float, patience: float) -> list[T]:
        """For `work` to call: waits until nothing has arrived for `quiet` seconds, and takes what did."""
        deadline = time.monotonic() + patience
        while (left := min(self._last_put + quiet, deadline) - time.monotonic()) > 0:
            time.sleep(left)
        with self._guard:
            items, self._waiting = self._waiting, []
        return items

    def _run(self, held: ExitStack) -> None:
        with held:
            while True:
                with self._guard:
                    items, self._waiting = self._waiting, []
                    self._is_running = bool(items)
                if not items:
                    return
                self._work(items)
