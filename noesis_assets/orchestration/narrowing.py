"""When the run that follows the watcher may keep to what that saw, and so cost what the edit does.

Its manifest is then tagged as not listed, and the sensor asks for a whole run once the source has rested.
"""

from dataclasses import dataclass

from noesis_assets.config.source import SyncOptions
from noesis_assets.domain.results import Part
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.history import History, tag_of
from noesis_assets.orchestration.staleness import stale_stages
from noesis_assets.resources.store.sql import rows_of
from noesis_assets.stages.workspace import Workspace

LARGE_SOURCE = 1000  # files; a whole run over fewer takes little more than Dagster's own second
_MOST_PATHS = 200


@dataclass
class Narrowed:
    options: SyncOptions
    basis: str  # as the last run recorded it


def narrowed(history: History, workspace: Workspace, source: str, part: Part | None) -> Narrowed | None:
    """None unless all else was complete after the last run."""
    if (
        not part
        or len(part.paths) > _MOST_PATHS
        or workspace.store.manifest.count(rows_of(source)) < LARGE_SOURCE
    ):
        return None
    last = history.latest("manifest")
    is_same = tag_of(last, jobs.SETTINGS) == workspace.settings.fingerprint()
    if not is_same or history.failures or stale_stages(history, workspace):
        return None
    return Narrowed(SyncOptions(documents=part.documents, part=part), tag_of(last, jobs.BASIS) or "")
