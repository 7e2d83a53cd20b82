"""How `noesis up` publishes a request: the first stages at once, and the rest in a run of the follower's."""

from concurrent.futures import ThreadPoolExecutor

from noesis_assets.config.source import Source
from noesis_assets.domain.callers import Caller
from noesis_assets.domain.results import Problem
from noesis_assets.live.follower import Follower
from noesis_assets.live.update import Update
from noesis_assets.resources.store.locks import working_on
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.publishing import run_tags


class Publisher:
    """Each request gets a run of its own, for its ids. One that fails is left to the sensor."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._runs = ThreadPoolExecutor(1)

    def __call__(self, workspace: Workspace, source: Source, caller: Caller) -> list[Problem]:
        update = Update(workspace, source, [""])

        def follow() -> None:
            with working_on(workspace.layout, source.name):
                self._follower.catch_up(workspace.tenant, source.name, update.results, run_tags(caller))

        with working_on(workspace.layout, source.name):
            update.publish_text().publish_vectors()
            self._runs.submit(follow)
        return update.problems
