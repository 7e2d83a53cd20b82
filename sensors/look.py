"""One look at one source: whether it needs a run, and why. No file is opened, so its size does not matter."""

import time
from dataclasses import astuple, dataclass

import dagster as dg

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.tree import Listing
from noesis_assets.domain.hashing import digest
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.history import DATA_VERSION, History, tag_of
from noesis_assets.stages.drift import drift_of
from noesis_assets.stages.manifest import basis_of
from noesis_assets.stages.workspace import Workspace

SETTLE_SECONDS = 0.5
PATIENCE_SECONDS = 60  # a source that never settles is synced this often
CONFIRM_SECONDS = 600  # after the last run over only a part of the source
_REMOTE_SECONDS, _BUCKET_SECONDS = 60, 15
_REST = 5  # a large source is left alone for this many times as long as listing it took


@dataclass
class Memo:
    """What a sensor remembers of a source. Losing it costs one more look."""

    due: float = 0
    reason: str = ""  # why the last look asked for no run, unless nothing had changed
    unsettled_since: float = 0
    passed_over: str = ""  # a state of the source that a partial sync had already indexed

    def to_list(self) -> list[object]:
        return list(astuple(self))


class Look:
    """Requests have no run key: one that was used is skipped for good, which would lose A, B, A."""

    def __init__(self, workspace: Workspace, source: Source, history: History, memo: Memo) -> None:
        self._workspace = workspace
        self._source = source
        self._history = history
        self._memo = memo

    def take(self) -> dg.RunRequest | None:
        memo = self._memo
        memo.due, memo.reason = time.time(), ""
        if self._history.is_busy():
            memo.reason = "it is being synced"
            return None
        if not self._history.runs:
            return self._request("new source", {}, jobs.SYNC_AND_CHECK)
        listing = self._list()
        least = _REMOTE_SECONDS if self._source.remote else _BUCKET_SECONDS if self._source.is_bucket else 0
        memo.due += max(_REST * (time.time() - memo.due), least)
        return self._judge(listing)

    def _judge(self, listing: Listing) -> dg.RunRequest | None:
        workspace, history, memo = self._workspace, self._history, self._memo
        recorded = history.latest("manifest")
        last = [tag_of(recorded, name) for name in (jobs.LISTING, jobs.BASIS, jobs.SETTINGS)]
        now = [
            listing.fingerprint,
            basis_of(workspace, self._source, listing),
            workspace.settings.fingerprint(),
        ]
        asked = {jobs.ASKED: digest(*now)}
        unsettled_since, memo.unsettled_since = memo.unsettled_since or time.time(), 0
        if history.failures and (now == last or asked.items() <= history.runs[0].dagster_run.tags.items()):
            memo.reason = history.reason_to_wait() or ""
            return None if memo.reason else self._request(f"retry {history.failures}", asked)
        if recorded and last[0] == jobs.NOT_LISTED and time.time() - recorded.timestamp > CONFIRM_SECONDS:
            return self._request("confirming the watcher's work", asked)
        state = digest(*now, tag_of(recorded, DATA_VERSION))
        if not history.failures and (now[:2] == last[:2] or state == memo.passed_over):
            return None
        drift = drift_of(workspace, self._source, listing)
        is_recorded = now[1] == last[1] and drift.manifest_version == tag_of(recorded, DATA_VERSION)
        if is_recorded and not drift.description and not history.failures:
            memo.passed_over = state
            return None
        if time.time() - unsettled_since < PATIENCE_SECONDS and not self._has_settled(listing):
            memo.unsettled_since, memo.reason = unsettled_since, "waiting for its changes to settle"
            return None
        facts = {f"noesis/{name}": str(count) for name, count in drift.counts.items()}
        facts |= {"noesis/commits": drift.commits} if drift.commits else {}
        return self._request(drift.description or "its settings or the store changed", asked | facts)

    def _has_settled(self, listing: Listing) -> bool:
        if not self._source.is_local:
            return True
        time.sleep(SETTLE_SECONDS)
        return self._list().fingerprint == listing.fingerprint

    def _list(self) -> Listing:
        return self._workspace.tree(self._source).list(SyncOptions())

    def _request(self, cause: str, tags: dict[str, str], job: str = jobs.SYNC) -> dg.RunRequest:
        return dg.RunRequest(
            job_name=job, partition_key=self._history.partition, tags={jobs.CAUSE: cause} | tags
        )
