"""When the run that follows the watcher may keep to what that saw, and so cost what the edit does.

Its manifest is then tagged as not listed, and the sensor asks for a whole run once the source has rested.
"""

from typing import NamedTuple

from noesis_assets.config.source import SyncOptions
from noesis_assets.discovery.folder import COMPILE_COMMANDS
from noesis_assets.domain.results import Part
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.history import History, tag_of
from noesis_assets.orchestration.staleness import stale_stages
from noesis_assets.parsing.languages import language_of
from noesis_assets.resources.store.sql import rows_of
from noesis_assets.stages.workspace import Workspace

LARGE_SOURCE = 1000  # files; a whole run over fewer takes little more than Dagster's own second
_MOST_PATHS = 200


class Narrowed(NamedTuple):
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
    # Code bears on the graph and the summaries of other files.
    has_code = any(language_of(path) or path.endswith(("go.mod", COMPILE_COMMANDS)) for path in part.paths)
    options = SyncOptions(documents=part.documents, prose=None if has_code else part.paths)
    return Narrowed(options, tag_of(last, jobs.BASIS) or "")
