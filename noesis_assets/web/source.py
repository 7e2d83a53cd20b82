"""A tenant's one web source, which is added to noesis.toml with its first page."""

from pathlib import Path

from noesis_assets.config.settings import SourceSettings
from noesis_assets.config.source import Source
from noesis_assets.stages.sources import add_source, name_for
from noesis_assets.stages.workspace import Workspace


def web_source(workspace: Workspace) -> Source:
    """The one that there is, or would be."""
    if listed := next((source for source in workspace.sources.values() if source.settings.web), None):
        return listed
    manifest = workspace.store.manifest
    earlier = min(manifest.values("source", "media_type != ''") - workspace.sources.keys(), default="")
    name = earlier or name_for(Path("web"), {*workspace.sources, *manifest.values("source")})
    return workspace.resolve(name, SourceSettings(web=True))


def listed_web_source(workspace: Workspace) -> Source:
    workspace.settings = workspace.home.settings()
    source = web_source(workspace)
    return source if source.name in workspace.sources else add_source(workspace, source.name, source.settings)
