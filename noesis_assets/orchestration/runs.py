"""Running assets and checks in this process, recorded in the home's Dagster instance."""

from collections.abc import Iterable
from typing import Any

import dagster as dg

from noesis_assets.checks.integrity import CHECKS, Check
from noesis_assets.config.source import SyncOptions, Tags
from noesis_assets.domain.errors import NoesisError
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.asset_checks import build_check
from noesis_assets.orchestration.assets import build_assets
from noesis_assets.orchestration.bridge import Bridge, RunOptions
from noesis_assets.orchestration.history import History
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.orchestration.narrowing import narrowed
from noesis_assets.orchestration.partitions import PARTITION_TAG, PARTITIONS_NAME, partition_key
from noesis_assets.stages.workspace import Workspace

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize_source(
    workspace: Workspace, source: str, options: SyncOptions, earlier: dict[str, StageResult] | None = None
) -> dict[str, StageResult]:
    """`earlier` is what the live watcher has done since the last run, which this one reports as its own."""
    config = RunOptions(
        paths=list(options.paths), rehash=options.rehash, allow_removals=options.allow_removals
    )
    bridge = Bridge(workspace.home, workspace, earlier or {})
    is_first = False
    if earlier:
        with open_instance(workspace.home) as instance:
            history = History(instance, workspace, source)
            # The watcher gets to a new source before the sensor does, whose first run has the checks.
            is_first = not history.runs
            bridge.narrowed = narrowed(history, workspace, source, earlier["manifest"].part)
    plain, checked = jobs.sync_jobs()
    job = checked if is_first else plain
    _execute(workspace, source, bridge, job, CHECKS if is_first else (), config, options.tags)
    return bridge.results


def check_source(workspace: Workspace, source: str, checks: Iterable[Check]) -> dict[str, list[Problem]]:
    """What each check found, by its name."""
    bridge = Bridge(workspace.home, workspace)
    _execute(workspace, source, bridge, jobs.CHECK, checks, RunOptions())
    return bridge.findings


def drop_partition(workspace: Workspace, source: str) -> None:
    with open_instance(workspace.home) as instance:
        instance.delete_dynamic_partition(PARTITIONS_NAME, partition_key(workspace.tenant, source))


def _execute(
    workspace: Workspace,
    source: str,
    bridge: Bridge,
    job: Any,
    checks: Iterable[Check],
    options: RunOptions,
    given: Tags = (),
) -> None:
    definitions = dg.Definitions(
        assets=build_assets(workspace.settings),
        asset_checks=[build_check(check) for check in checks],
        jobs=[job],
        resources={"noesis": bridge, "noesis_options": options},
    )
    key = partition_key(workspace.tenant, source)
    with open_instance(workspace.home, key) as instance:
        try:
            # By tag, because `partition_key=` refuses a job that has checks only.
            tags = {PARTITION_TAG: key, jobs.CAUSE: "watcher" if bridge.earlier else "command", **dict(given)}
            # With the embedder down, the graph and the summaries still go ahead.
            run = definitions.resolve_job_def(job.name).execute_in_process(
                _QUIET, instance, raise_on_error=False, tags=tags
            )
            if bridge.error:
                raise bridge.error
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
    failed = run.get_failed_step_keys() - bridge.results.keys()
    if failed or not (run.success or any(result.counts["missing"] for result in bridge.results.values())):
        raise NoesisError(f"The run {run.run_id} was stopped or failed; Dagster's UI has its log.")
