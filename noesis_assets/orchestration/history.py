"""What Dagster has recorded about a source: its runs, and each asset's latest materialization."""

import time
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import takewhile

import dagster as dg

from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.instance import is_own
from noesis_assets.orchestration.partitions import PARTITION_TAG, partition_key
from noesis_assets.resources.store.locks import is_worked_on
from noesis_assets.stages.workspace import Workspace

DATA_VERSION, CODE_VERSION = "dagster/data_version", "dagster/code_version"
_UNFINISHED = [
    dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")
]
FIRST_RETRY_SECONDS = 10
_LONGEST_WAIT = 900
_REPORTED_WITHIN = timedelta(minutes=10)
SILENCE_SECONDS = 120  # a run that is neither at work nor heard from for this long was killed


def materialization(
    instance: dg.DagsterInstance, partition: str, stage: str, before: dg.EventLogRecord | None = None
) -> dg.EventLogRecord | None:
    """The latest one, or the latest before another."""
    wanted = dg.AssetRecordsFilter(
        dg.AssetKey(stage), [partition], before_storage_id=before.storage_id if before else None
    )
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def tag_of(record: dg.EventLogRecord | None, name: str) -> str | None:
    made = record.asset_materialization if record else None
    return (made.tags or {}).get(name) if made else None


class History:
    def __init__(self, instance: dg.DagsterInstance, workspace: Workspace, source: str) -> None:
        self.partition = partition_key(workspace.tenant, source)
        self._instance = instance
        self._workspace = workspace
        self._source = source

    def latest(self, stage: str, before: dg.EventLogRecord | None = None) -> dg.EventLogRecord | None:
        return materialization(self._instance, self.partition, stage, before)

    @cached_property
    def runs(self) -> list[dg.RunRecord]:
        """The last few, the latest first."""
        records = self._instance.get_run_records(dg.RunsFilter(tags={PARTITION_TAG: self.partition}), 12)
        return [record for record in records if record.dagster_run.job_name != jobs.CHECK.name]

    def run_that_did(self, moment: datetime) -> str | None:
        """The run that did the work of this moment, or reported it for the watcher, if that is kept."""
        wanted = dg.RunsFilter(tags={PARTITION_TAG: self.partition}, created_before=moment + _REPORTED_WITHIN)
        runs = [
            r
            for r in self._instance.get_run_records(wanted)
            if (r.end_time or time.time()) >= moment.timestamp()
        ]
        return runs[-1].dagster_run.run_id if runs else None

    def is_busy(self) -> bool:
        """Marks a killed run as failed, since it would otherwise block its partition for good."""
        if is_worked_on(self._workspace.layout, self._source):
            return True
        wanted = dg.RunsFilter(statuses=_UNFINISHED, tags={PARTITION_TAG: self.partition})
        unfinished = self._instance.get_run_records(wanted)
        for record in filter(self._is_dead, unfinished):
            self._instance.report_run_failed(record.dagster_run, "Its process has ended.")
        return bool(unfinished)

    @property
    def failures(self) -> int:
        """How many runs in a row have failed or left the source behind."""
        runs = (record.dagster_run for record in self.runs)
        return len(list(takewhile(lambda run: not run.is_success or jobs.BEHIND in run.tags, runs)))

    def reason_to_wait(self) -> str | None:
        """Why the last of the `failures` is not to be tried again yet."""
        last = self.runs[0]
        if last.dagster_run.tags.get(jobs.OUT_OF_BUDGET) == str(datetime.now(UTC).date()):
            return "out of budget until midnight UTC"
        wait = min(FIRST_RETRY_SECONDS * 2 ** (self.failures - 1), _LONGEST_WAIT)
        left = (last.end_time or 0) + wait - time.time()
        return f"its last run did not complete; trying again in {left:.0f} s" if left > 0 else None

    def _is_dead(self, record: dg.RunRecord) -> bool:
        run = record.dagster_run
        is_ours = run.job_name.startswith(jobs.GROUP) or is_own(self._instance, self._workspace.home)
        if not is_ours or run.status is dg.DagsterRunStatus.QUEUED:
            return False
        events = self._instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
        last_heard = events[0].timestamp if events else record.create_timestamp.timestamp()
        return time.time() - last_heard > SILENCE_SECONDS
