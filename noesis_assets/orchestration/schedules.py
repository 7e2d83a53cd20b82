"""The runs that no change sets off: the nightly upkeep, and the recheck of web pages."""

from collections.abc import Iterator

import dagster as dg

from noesis_assets.config.source import Source
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.bridge import Bridge
from noesis_assets.orchestration.history import History
from noesis_assets.orchestration.partitions import PARTITIONS_NAME
from noesis_assets.stages.workspace import Workspace, workspaces_of

_ON = dg.DefaultScheduleStatus.RUNNING


@dg.schedule(cron_schedule="17 3 * * *", job_name=jobs.SYNC_AND_CHECK, default_status=_ON)
def noesis_upkeep(
    context: dg.ScheduleEvaluationContext, noesis: dg.ResourceParam[Bridge]
) -> Iterator[dg.RunRequest]:
    """Syncs, tidies and checks each source that no other run is working on."""
    for partition, _, _ in _idle_sources(context.instance, noesis):
        yield dg.RunRequest(partition_key=partition, tags={jobs.CAUSE: "upkeep"})


@dg.schedule(cron_schedule="41 * * * *", job_name=jobs.SYNC, default_status=_ON)
def noesis_web_refresh(
    context: dg.ScheduleEvaluationContext, noesis: dg.ResourceParam[Bridge]
) -> Iterator[dg.RunRequest]:
    """Rechecks the web pages that were last checked over `web.refresh_hours` ago."""
    from noesis_assets.web.refresh import due_pages

    for partition, workspace, source in _idle_sources(context.instance, noesis):
        if source.settings.web and (due := due_pages(workspace)):
            yield dg.RunRequest(
                partition_key=partition,
                run_config={"resources": {"noesis_options": {"config": {"refresh": True}}}},
                tags={jobs.CAUSE: f"{len(due)} to refresh"},
            )


def _idle_sources(instance: dg.DagsterInstance, bridge: Bridge) -> Iterator[tuple[str, Workspace, Source]]:
    known = instance.get_dynamic_partitions(PARTITIONS_NAME)
    for workspace in workspaces_of(bridge.home):
        for source in workspace.sources.values():
            history = History(instance, workspace, source.name)
            if history.partition in known and not history.is_busy():
                yield history.partition, workspace, source
