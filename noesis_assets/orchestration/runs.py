"""Running assets and checks in this process, recorded in the home's Dagster instance."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from sqlalchemy.exc import DBAPIError

from noesis_assets.checks.integrity import Check
from noesis_assets.config.source import SyncOptions
from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.errors import NoesisError, StoreError
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.orchestration.asset_checks import build_check
from noesis_assets.orchestration.assets import build_assets
from noesis_assets.orchestration.bridge import Bridge, RunOptions
from noesis_assets.orchestration.partitions import PARTITIONS_NAME, partition_key
from noesis_assets.stages.workspace import Workspace

_INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Captured output could hold document text, which `noesis forget` cannot erase from here.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize_source(workspace: Workspace, source: str, options: SyncOptions) -> dict[str, StageResult]:
    job = dg.define_asset_job("noesis_sync", dg.AssetSelection.all())
    config = RunOptions(
        paths=list(options.paths), rehash=options.rehash, allow_removals=options.allow_removals
    )
    return _execute(workspace, source, job, [], config).results


def check_source(workspace: Workspace, source: str, checks: Iterable[Check]) -> dict[str, list[Problem]]:
    """What each check found, by its name."""
    job = dg.define_asset_job("noesis_check", dg.AssetSelection.all_asset_checks())
    return _execute(workspace, source, job, checks, RunOptions()).findings


def drop_partition(workspace: Workspace, source: str) -> None:
    with _open_instance(workspace) as instance:
        instance.delete_dynamic_partition(PARTITIONS_NAME, partition_key(workspace.tenant, source))


def _execute(
    workspace: Workspace, source: str, job: Any, checks: Iterable[Check], options: RunOptions
) -> Bridge:
    bridge = Bridge(workspace.home, workspace)
    definitions = dg.Definitions(
        assets=build_assets(workspace.settings),
        asset_checks=[build_check(check) for check in checks],
        jobs=[job],
        resources={"noesis": bridge, "options": options},
    )
    key = partition_key(workspace.tenant, source)
    with _open_instance(workspace, key) as instance:
        try:
            # By tag, because `partition_key=` refuses a job that has checks only.
            tags = {"dagster/partition": key}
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
    return bridge


@contextmanager
def _open_instance(workspace: Workspace, *partitions: str) -> Iterator[dg.DagsterInstance]:
    home = workspace.home
    try:
        with home.lock():  # two processes cannot both set up SQLite's tables
            if not (settings := home.dagster_home / "dagster.yaml").exists():
                write_atomically(settings, _INSTANCE_SETTINGS)
            instance = dg.DagsterInstance.from_config(str(home.dagster_home))
            instance.add_dynamic_partitions(PARTITIONS_NAME, partitions)
        with instance:
            yield instance
    except (DBAPIError, sqlite3.Error) as error:
        raise StoreError(
            f"Could not record the run in {home.dagster_home}: {getattr(error, 'orig', error)}. Check that "
            "the disk has room; that folder holds only run history, and can be deleted."
        ) from error
