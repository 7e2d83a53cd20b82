"""The filesystem and git-diff sensors: a partition for each source, and a run for each that needs one."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import dagster as dg

from noesis_assets.config.source import Source
from noesis_assets.domain.errors import NoesisError
from noesis_assets.live.dagster_services import WATCHED
from noesis_assets.orchestration.bridge import Bridge
from noesis_assets.orchestration.history import History
from noesis_assets.orchestration.partitions import PARTITIONS_NAME, SOURCES, partition_key
from noesis_assets.sensors.look import Look, Memo
from noesis_assets.stages.workspace import Workspace, workspaces_of

_TICK_SECONDS = 30  # of the 60 that Dagster allows; the sources that are left go first in the next tick
_REASONS_SHOWN = 10


def source_sensors(targets: list[Any]) -> list[dg.SensorDefinition]:
    return [
        _sensor(
            "noesis_filesystem", "Syncs each folder, bucket or web source that has changed.", False, targets
        ),
        _sensor("noesis_git_diff", "Syncs each git source whose ref has moved.", True, targets),
    ]


def _sensor(name: str, description: str, git: bool, targets: list[Any]) -> dg.SensorDefinition:
    @dg.sensor(
        name=name,
        description=description,
        jobs=targets,
        # Alone, it is due at each of the daemon's rounds, which are five seconds apart.
        minimum_interval_seconds=30 if WATCHED in os.environ else 1,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sense(context: dg.SensorEvaluationContext, noesis: dg.ResourceParam[Bridge]) -> dg.SensorResult:
        with ExitStack() as stack:
            sources = {
                partition_key(workspace.tenant, source.name): (workspace, source)
                for workspace in map(stack.enter_context, workspaces_of(noesis.home))
                for source in workspace.sources.values()
            }
            own = {key: pair for key, pair in sources.items() if pair[1].settings.git == git}
            stored = json.loads(context.cursor or "{}")
            memos = {key: Memo(*stored.get(key, ())) for key in own}
            requests = list(_requests(context.instance, own, memos))
        known = set(context.instance.get_dynamic_partitions(PARTITIONS_NAME))
        added, dropped = sorted(own.keys() - known), sorted(known - sources.keys())
        return dg.SensorResult(
            run_requests=requests,
            skip_reason=None if requests else _skip_reason(memos),
            cursor=json.dumps({key: memo.to_list() for key, memo in memos.items()}),
            dynamic_partitions_requests=[
                *([SOURCES.build_add_request(added)] if added else []),
                *([SOURCES.build_delete_request(dropped)] if dropped else []),
            ],
        )

    return sense


def _requests(
    instance: dg.DagsterInstance, sources: dict[str, tuple[Workspace, Source]], memos: dict[str, Memo]
) -> Iterator[dg.RunRequest]:
    started = time.time()
    for key in sorted(sources, key=lambda key: memos[key].due):
        if memos[key].due > started or time.time() - started > _TICK_SECONDS:
            return
        workspace, source = sources[key]
        try:
            request = Look(workspace, source, History(instance, workspace, source.name), memos[key]).take()
        except (NoesisError, OSError) as error:  # the other sources go on
            memos[key].reason, request = str(error), None
        if request:
            yield request


def _skip_reason(memos: dict[str, Memo]) -> str:
    reasons = [f"{key}: {memo.reason.rstrip('.')}." for key, memo in memos.items() if memo.reason]
    return " ".join(reasons[:_REASONS_SHOWN]) or (
        "Nothing has changed." if memos else "There is no such source."
    )
