"""The operating system's file events, passed on to the sources that they concern."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

# Unlike `watchfiles.watch`, this says when it has begun to watch, so a new one can overlap the old.
from watchfiles._rust_notify import RustNotify, WatchfilesRustInternalError

from noesis_assets.live.places import Places

_STEP_MS = 2  # an event is passed on one to two steps after it happens
_DROWSY_STEP_MS = 50  # each step is a wake-up
_DROWSY_SECONDS = 30
_ROOTS_MS = 2000
_TRIES = 10


class FileEvents:
    """Each source's listener is first given the empty path, once its folders are watched."""

    def __init__(self, listeners: dict[Places, Callable[..., None]], tell: Callable[[str], None]) -> None:
        self._listeners = listeners
        self._tell = tell
        self._notify: RustNotify | None = None
        self._unread: set[str] = set()
        self._last_event = time.monotonic()
        self._stop = threading.Event()
        self._pass_on({places: {""} for places in listeners})
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        while not self._stop.is_set():
            is_drowsy = time.monotonic() - self._last_event > _DROWSY_SECONDS
            files = self._read(_DROWSY_STEP_MS if is_drowsy else _STEP_MS, _ROOTS_MS)
            if files:
                self._last_event = time.monotonic()
            self._pass_on(
                {
                    places: {""} if places.has_new_root() or files is None else places.changed_paths(files)
                    for places in self._listeners
                }
            )
        if self._notify:
            self._notify.close()

    def _read(self, step_ms: int, timeout_ms: int) -> set[str] | None:
        """None if events were lost, as they are after one for a name that is not UTF-8."""
        files, self._unread = self._unread, set()
        if self._notify is None:
            self._stop.wait(timeout_ms / 1000)
            return files
        try:
            events = self._notify.watch(0, step_ms, 1 if files else timeout_ms, self._stop)
        except OSError, WatchfilesRustInternalError:
            return None
        return files if isinstance(events, str) else files | {file for _, file in events}

    def _pass_on(self, changed: dict[Places, set[str]]) -> None:
        """A new folder is watched before it is read, so that no file falls in between."""
        parts = {
            places: {""} if "" in paths else places.folders_among(paths) for places, paths in changed.items()
        }
        parts = {places: found for places, found in parts.items() if found}
        # A folder that was replaced has its old name, but needs a new watch.
        is_stale = any("" in found or not found.isdisjoint(places.folders) for places, found in parts.items())
        for _ in range(_TRIES):
            if not any([is_stale, *(places.look_again(found) for places, found in parts.items())]):
                break
            self._watch_anew()
            is_stale = False
        for places, paths in changed.items():
            if paths:
                self._listeners[places](*paths)

    def _watch_anew(self) -> None:
        folders = {
            os.path.join(places.root, folder).rstrip("/") or "/"
            for places in self._listeners
            for folder in places.folders
        }
        new = None
        try:
            for _ in range(_TRIES):  # a folder may go meanwhile
                with suppress(FileNotFoundError):
                    present = list(filter(os.path.isdir, folders))
                    new = RustNotify(present, False, False, 0, recursive=False, ignore_permission_denied=True)
                    break
        except (OSError, WatchfilesRustInternalError) as error:
            self._tell(f"Changes now wait for the sensor, since the folders cannot be watched: {error}")
        if self._notify:
            self._unread = self._read(1, 1) or set()
            self._notify.close()
        self._notify = new
