"""The automation condition, which recomputes the stale partitions and what follows from them."""

import time
import warnings
from datetime import datetime
from typing import Any

import dagster as dg

from noesis_assets.config.home import Home
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.history import CODE_VERSION, DATA_VERSION, History, tag_of
from noesis_assets.stages.pipeline import STAGES
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace, workspaces_of

_LOADED = time.time()


def stale_stages(history: History, workspace: Workspace) -> set[str]:
    """Those whose own code version or whose upstream's data version is not what they last ran with."""
    versions = code_versions(workspace.settings)
    latest = {stage: history.latest(stage) for stage in STAGES}

    def has_new_code(stage: str, own: dg.EventLogRecord) -> bool:
        # After an upgrade, runs have newer code than this process, and repeating them would never end.
        is_newer = own.timestamp > _LOADED and tag_of(own, jobs.SETTINGS) == workspace.settings.fingerprint()
        return tag_of(own, CODE_VERSION) != versions[stage] and not is_newer

    def has_new_data(upstream: str, own: dg.EventLogRecord) -> bool:
        now = latest[upstream]
        if now is None or now.storage_id < own.storage_id:
            return False
        return tag_of(now, DATA_VERSION) != tag_of(history.latest(upstream, before=own), DATA_VERSION)

    def is_stale(stage: str) -> bool:
        own, upstreams = latest[stage], STAGES[stage].upstream
        if own is None:
            return any(latest[upstream] for upstream in upstreams)
        return has_new_code(stage, own) or any(has_new_data(upstream, own) for upstream in upstreams)

    return set(filter(is_stale, STAGES))


class IsStale(dg.AutomationCondition[dg.AssetKey]):
    """Dagster's own conditions compare one tick with the last, and so miss what changed while it was off.

    This one compares what is recorded with the settings as they are now, with no reload.
    """

    def __init__(self, home: Home) -> None:
        self._home = home
        self._tick: tuple[datetime | None, dict[str, set[str]]] = None, {}

    @property
    def description(self) -> str:
        return "Its settings or an upstream's data changed, and no run is under way or waiting for a retry"

    def evaluate(self, context: dg.AutomationContext[dg.AssetKey]) -> dg.AutomationResult[dg.AssetKey]:
        if self._tick[0] != context.evaluation_time:
            self._tick = context.evaluation_time, self._by_partition(context.asset_graph_view.instance)
        stale = {partition for partition, stages in self._tick[1].items() if context.key.path[-1] in stages}
        return dg.AutomationResult(
            context, context.candidate_subset.compute_intersection_with_partition_keys(stale)
        )

    def _by_partition(self, instance: dg.DagsterInstance) -> dict[str, set[str]]:
        found = {}
        for workspace in workspaces_of(self._home):
            for history in (History(instance, workspace, source) for source in workspace.sources):
                if not history.is_busy() and not history.failures:  # retries are the source sensors' job
                    found[history.partition] = stale_stages(history, workspace)
        return found


def when_stale(home: Home) -> dg.AutomationCondition[Any]:
    return IsStale(home) | dg.AutomationCondition.any_deps_match(dg.AutomationCondition.will_be_requested())


def automation_sensor() -> dg.SensorDefinition:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return dg.AutomationConditionSensorDefinition(
            "noesis_stale_assets",
            target=jobs.ASSETS.without_checks(),
            description="Recomputes the assets that a setting or an upstream change has made stale.",
            default_status=dg.DefaultSensorStatus.RUNNING,
            minimum_interval_seconds=30,
            run_tags={jobs.CAUSE: "stale"},
            emit_backfills=False,
            use_user_code_server=True,
        )
