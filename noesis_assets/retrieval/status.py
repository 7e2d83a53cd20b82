"""What is fresh, behind or failed."""

from dataclasses import dataclass, field

from noesis_assets.config.source import Source
from noesis_assets.domain.results import Problem
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.sources import dropped_from_settings
from noesis_assets.stages.workspace import Workspace


@dataclass(frozen=True)
class SourceStatus:
    name: str
    location: str
    documents: int = 0
    chunks: int = 0
    problems: list[Problem] = field(default_factory=list)
    commit: str | None = None

    @property
    def fresh(self) -> bool:
        return not any(problem.behind for problem in self.problems)


@dataclass(frozen=True)
class Status:
    uri: str
    dagster_home: str
    model: str | None
    sources: list[SourceStatus]


def status_of(workspace: Workspace) -> Status:
    """Looks at the sources as they are now."""
    places = str(workspace.layout.public), str(workspace.home.dagster_home)
    sources = workspace.sources.values()
    if not workspace.layout.exists():
        unsynced = (
            SourceStatus(s.name, s.location, problems=[Problem(s.name, "", "never synced")]) for s in sources
        )
        return Status(*places, None, list(unsynced))
    model = workspace.store.chunks.model()
    manifest = workspace.store.manifest
    dropped = [
        SourceStatus(name, "", manifest.count(equals("source", name)), problems=[dropped_from_settings(name)])
        for name in sorted(manifest.values("source") - workspace.sources.keys())
    ]
    listed = [_source_status(workspace, source) for source in sources]
    return Status(*places, model.name if model else None, listed + dropped)


def _source_status(workspace: Workspace, source: Source) -> SourceStatus:
    from noesis_assets.stages.commits import indexed_commits
    from noesis_assets.stages.freshness import outstanding

    store, here = workspace.store, equals("source", source.name)
    counts = store.documents.count(here), store.chunks.count(here)
    commit = indexed_commits(store).get(source.name)
    return SourceStatus(source.name, source.location, *counts, outstanding(workspace, source), commit)
