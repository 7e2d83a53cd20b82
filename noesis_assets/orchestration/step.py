"""A step on Celery, which is sent again when its worker dies or the broker drops it."""

import time
from collections.abc import Callable
from typing import Any

from celery import states

from noesis_assets.domain.errors import NoesisError
from noesis_assets.resources.store.locks import Locks

_MOST_ATTEMPTS = 3
_QUEUE = "dagster"
_LOOK_SECONDS = 10  # far longer than a worker takes from fetching a step to starting it


class Step:
    """A task's result. Celery would wait for ever for a worker that was killed, so each holds a mark."""

    def __init__(self, submit: Callable[[], Any], locks: Locks) -> None:
        self._submit = submit
        self._locks = locks
        self._attempts = 0
        self._send()

    def ready(self) -> bool:
        if not (self._has_lost_its_worker() or self._was_dropped()):
            return bool(self._task.ready())
        if self._attempts == _MOST_ATTEMPTS:
            raise NoesisError(f"The same step was lost {_MOST_ATTEMPTS} times, with its worker or by Redis.")
        self._task.forget()
        self._send()
        return False

    def get(self) -> Any:
        try:
            return self._task.get()
        finally:
            if self._task.state != states.REVOKED:  # which tells a worker to pass the step over
                self._task.forget()

    def revoke(self) -> None:
        """Only a worker would record that, and there may be none."""
        self._task.backend.mark_as_revoked(self._task.id)

    def _send(self) -> None:
        self._task = self._submit()
        self._attempts += 1
        self._looked, self._is_missing = time.monotonic(), False

    def _is_unattended(self, state: str) -> bool:
        """The state is read again, since the task may have ended meanwhile."""
        task = self._task
        return bool(task.state == state and not self._locks.is_marked(task.id) and task.state == state)

    def _has_lost_its_worker(self) -> bool:
        return self._is_unattended(states.STARTED)

    def _was_dropped(self) -> bool:
        """At two looks in a row, it had not started although the queue was empty."""
        if time.monotonic() - self._looked < _LOOK_SECONDS:
            return False
        with self._task.app.connection_for_read() as connection:
            queued = connection.default_channel.queue_declare(_QUEUE).message_count
        was_missing, self._is_missing = self._is_missing, not queued and self._is_unattended(states.PENDING)
        self._looked = time.monotonic()
        return was_missing and self._is_missing
