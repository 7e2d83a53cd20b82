"""A watched source. Text, vectors and Dagster runs each have a lane, so none holds up the one before."""

import os
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from noesis_assets.config.source import Source
from noesis_assets.domain.errors import NoesisError
from noesis_assets.domain.progress import Stopped
from noesis_assets.domain.results import CHANGES, Problem, StageResult, merged
from noesis_assets.live.follower import Follower
from noesis_assets.live.lane import Lane
from noesis_assets.live.update import Update
from noesis_assets.resources.store.locks import working_on
from noesis_assets.resources.store.sql import all_of, equals, under
from noesis_assets.stages.workspace import Workspace

Tell = Callable[[str], None]

# How long things must be quiet, and the longest wait for that, in seconds.
BEFORE_REMOVING = 0.3, 10.0
BEFORE_A_RUN = 2.0, 30.0
_NEWBORN_SECONDS = 60
_REPEAT_SECONDS = 60
_MOST_SUSPECTS = 200
_PROBLEMS_TOLD = 5


class LiveSource:
    def __init__(
        self,
        workspace: Workspace,
        source: Source,
        follower: Follower,
        tell: Tell,
        is_current: Callable[[], bool],
    ) -> None:
        self.workspace = workspace
        self.source = source
        self._follower = follower
        self._tell = tell
        self._is_current = is_current
        self._born: dict[str, float] = {}
        self._last_said = "", 0.0
        self._has_failed = False  # since the last run, so that more may be left than it is told of
        self._problems: set[Problem] = set()
        self.changed = self._lane(self._publish_text)
        """Takes paths; the empty one stands for the whole source."""
        self._texts = self._lane(self._publish_vectors)
        self.unrecorded = self._lane(self._record)

    def _lane[T](self, work: Callable[[list[T]], None]) -> Lane[T]:
        def guarded(items: list[T]) -> None:
            try:
                if self._is_current():
                    work(items)
            except Stopped:
                pass
            except (NoesisError, OSError) as error:
                self._has_failed = True
                self._say(str(error))  # the sensor finds what is left, and retries with back-off
            except Exception:
                self._has_failed = True
                traceback.print_exc()

        return Lane(guarded, self._marked)

    @contextmanager
    def _marked(self) -> Iterator[None]:
        with ExitStack() as stack:
            with suppress(NoesisError):  # the lock server is away, which the work reports
                stack.enter_context(working_on(self.workspace.layout, self.source.name))
            yield

    def _publish_text(self, paths: list[str]) -> None:
        now = time.monotonic()
        self._born = {doc_id: then for doc_id, then in self._born.items() if now - then < _NEWBORN_SECONDS}
        with self.workspace.store.stage_lock(self.source.name, "manifest"):  # a run would not wait for quiet
            if self.source.settings.git or self._takes_text_away(set(paths)):
                paths += self.changed.take_when_quiet(*BEFORE_REMOVING)
            update = Update(self.workspace, self.source, set(paths)).publish_text(self._born)
        self._born |= dict.fromkeys(update.added_ids, time.monotonic())
        if not update.is_void:
            self._texts.put(update)

    def _takes_text_away(self, paths: set[str]) -> bool:
        """That may be half of a save, or the start of a mass removal, which must be seen whole."""
        suspects = [path for path in paths if path and not _holds_bytes(f"{self.source.root}/{path}")]
        if not 0 < len(suspects) <= _MOST_SUSPECTS:
            return bool(suspects)
        where = all_of(equals("source", self.source.name), "size > 0", under(suspects))
        return bool(self.workspace.store.manifest.count(where))

    def _publish_vectors(self, updates: list[Update]) -> None:
        results = updates[0].publish_vectors(*updates[1:]).results
        self.unrecorded.put(results)
        counts, paths = results["manifest"].counts, results["manifest"].redone
        if changes := ", ".join(f"{counts[name]:,} {name}" for name in CHANGES if counts[name]):
            self._say(f"{changes} ({min(paths)})" if len(paths) == 1 else changes)

    def _record(self, passes: list[dict[str, StageResult]]) -> None:
        earlier = merged(passes + self.unrecorded.take_when_quiet(*BEFORE_A_RUN))
        if not self._is_current():
            return
        if self._has_failed:
            self._has_failed, earlier["manifest"].part = False, None
        problems = set(self._follower.catch_up(self.workspace.tenant, self.source.name, earlier))
        new = sorted(problems - self._problems, key=lambda problem: (not problem.behind, problem.path))
        self._problems = problems | (self._problems if earlier["manifest"].part else set())
        for problem in new[:_PROBLEMS_TOLD]:
            self._say(": ".join(filter(None, [problem.path, problem.explanation])))
        if len(new) > _PROBLEMS_TOLD:
            self._say(f"and {len(new) - _PROBLEMS_TOLD:,} more problems; `noesis status` lists them")

    def _say(self, text: str) -> None:
        """Never twice in a row, since our output may be a file in this very source."""
        if text == self._last_said[0] and time.monotonic() < self._last_said[1]:
            return
        self._last_said = text, time.monotonic() + _REPEAT_SECONDS
        self._tell(f"{self.workspace.tenant}/{self.source.name}: {text}".removeprefix("default/"))


def _holds_bytes(path: str) -> bool:
    try:
        return os.lstat(path).st_size > 0
    except OSError:
        return False
