"""The nightly run, which expires unused results and checks the index even when no source changes."""

from collections.abc import Iterator

import dagster as dg

from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.bridge import Bridge
from noesis_assets.orchestration.history import History
from noesis_assets.orchestration.partitions import PARTITIONS_NAME
from noesis_assets.stages.workspace import workspaces_of


@dg.schedule(
    cron_schedule="17 3 * * *", job=jobs.SYNC_AND_CHECK, default_status=dg.DefaultScheduleStatus.RUNNING
)
def noesis_upkeep(
    context: dg.ScheduleEvaluationContext, noesis: dg.ResourceParam[Bridge]
) -> Iterator[dg.RunRequest]:
    """Syncs, tidies and checks each source that no other run is working on."""
    known = context.instance.get_dynamic_partitions(PARTITIONS_NAME)
    for workspace in workspaces_of(noesis.home):
        for history in (History(context.instance, workspace, source) for source in workspace.sources):
            if history.partition in known and not history.is_busy():
                yield dg.RunRequest(partition_key=history.partition, tags={jobs.CAUSE: "upkeep"})
