"""Keeping the run history of a home small."""

from collections.abc import Iterator

import dagster as dg

from noesis_assets.config.home import Home
from noesis_assets.orchestration.history import materialization
from noesis_assets.orchestration.instance import is_own
from noesis_assets.orchestration.partitions import PARTITION_TAG, PARTITIONS_NAME
from noesis_assets.stages.pipeline import STAGES

KEPT_RUNS = 100
SLACK = 16  # for each partition: more than it can need kept, so that only one run in many prunes


def prune_history(instance: dg.DagsterInstance, home: Home) -> None:
    """Keeps the latest runs, and all that a partition's staleness and checks rest on."""
    partitions = instance.get_dynamic_partitions(PARTITIONS_NAME)
    if not is_own(instance, home) or instance.get_runs_count() <= KEPT_RUNS + SLACK * len(partitions):
        return
    runs = instance.get_runs()
    last_of_job = {(run.tags.get(PARTITION_TAG), run.job_name): run.run_id for run in reversed(runs)}
    kept = {run_id for (partition, _), run_id in last_of_job.items() if partition in partitions}
    kept.update(record.run_id for partition in partitions for record in _lineage(instance, partition))
    for run in runs[KEPT_RUNS:]:
        if run.run_id not in kept and (run.is_finished or run.tags.get(PARTITION_TAG) not in partitions):
            instance.delete_run(run.run_id)
            for file in home.dagster_home.glob(f"history/runs/{run.run_id}.db*"):  # Dagster only empties it
                file.unlink(missing_ok=True)


def _lineage(instance: dg.DagsterInstance, partition: str) -> Iterator[dg.EventLogRecord]:
    """Each asset's latest materialization, and those that it was made from."""
    for name, stage in STAGES.items():
        if latest := materialization(instance, partition, name):
            yield latest
            yield from filter(
                None, (materialization(instance, partition, up, latest) for up in stage.upstream)
            )
