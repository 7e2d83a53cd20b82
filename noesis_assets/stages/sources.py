"""Adding and removing sources."""

import os
import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from noesis_assets.config.buckets import is_bucket
from noesis_assets.config.home import checked_name
from noesis_assets.config.remotes import Remote
from noesis_assets.config.settings import SourceSettings
from noesis_assets.config.source import Source
from noesis_assets.discovery.ignores import glob_set
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.results import Problem
from noesis_assets.resources.bucket import BucketPath
from noesis_assets.stages.workspace import Workspace


def location_of(workspace: Workspace, folder: str) -> str:
    """How noesis.toml records it: relative inside the home, so that both can move, and with no credential."""
    if is_bucket(folder):
        return str(BucketPath.parse(folder))
    if remote := Remote.parse(folder):
        return remote.url
    path = Path(os.path.realpath(os.path.expanduser(folder)))
    if not os.path.isdir(path):
        raise UsageError(
            f"{folder} is not a folder." if os.path.exists(path) else f"There is no folder {folder}."
        )
    if not str(path).isprintable():
        raise UsageError(f"The name of the folder {folder} is not plain UTF-8 text: rename it.")
    inside = path.is_relative_to(workspace.home.root)
    return str(path.relative_to(workspace.home.root) if inside else path)


def name_for(folder: Path, taken: set[str]) -> str:
    base = re.sub(r"[^\w.-]+", "-", folder.name).strip(".-")[:56] or "source"
    return next(
        name for number in count(1) if (name := base if number == 1 else f"{base}-{number}") not in taken
    )


def dropped_from_settings(name: str) -> Problem:
    cure = f"put it back, or confirm with `noesis source remove {name}`"
    return Problem(name, "", f"indexed, but no longer in noesis.toml: {cure}")


def cautions_about(workspace: Workspace, name: str) -> Iterator[str]:
    """Signs that a new source repeats another."""
    added = workspace.source(name)
    root = added.root
    for other in workspace.sources.values():
        if other.name == name or not other.is_local or other.settings.ref != added.settings.ref:
            continue
        if other.root.is_relative_to(root) or root.is_relative_to(other.root):
            yield f"{name} overlaps {other.name}: their shared files show twice unless one excludes them."
        elif not os.path.exists(other.root):
            yield (
                f"The folder of {other.name} is missing. If this is its new place, remove {name} and change "
                f"the location of {other.name} in noesis.toml, which keeps its ids and tags."
            )


def add_source(workspace: Workspace, name: str, settings: SourceSettings) -> Source:
    """Adding the same source again does nothing."""
    glob_set([*settings.include, *settings.exclude])
    existing = workspace.sources.get(checked_name("source", name))
    if existing and existing.settings != settings:
        raise UsageError(f"There is already a source {name}: change it in {workspace.home.settings_file}.")
    if settings.git and not (source := workspace.resolve(name, settings)).remote:
        _require_repository(source)
    workspace.home.save_source(workspace.tenant, name, settings)
    workspace.settings = workspace.home.settings()
    return workspace.source(name)


def _require_repository(source: Source) -> None:
    from noesis_assets.resources.repository import GitFailure, Repository

    try:
        Repository(source.root).tip(source.settings.ref)
    except GitFailure as error:
        raise UsageError(f"{source.location} cannot be a git source: {error}.") from None


def remove_source(workspace: Workspace, name: str) -> int:
    """Returns how many documents left the index. Their ids and tags are kept for the retention period."""
    from noesis_assets.domain.callers import Caller
    from noesis_assets.resources.store.sql import equals
    from noesis_assets.stages.audit import Event, record
    from noesis_assets.stages.departed import see_off
    from noesis_assets.stages.identity import Known
    from noesis_assets.stages.pipeline import source_at_rest

    leaving, is_listed = [], name in workspace.sources
    is_web = is_listed and workspace.source(name).settings.web
    if is_listed:  # first, so that no run can index it again
        workspace.home.save_source(workspace.tenant, name, None)
        workspace.settings = workspace.home.settings()
    if workspace.layout.exists() and (is_listed or name in workspace.store.source_names()):
        store, here = workspace.store, equals("source", name)
        with source_at_rest(store, name):
            leaving = [Known(**row) for row in store.manifest.rows(Known._fields, here)]
            see_off(store, name, leaving)
            is_web = is_web or bool(store.manifest.count(f"{here} AND media_type != ''"))
            # Under a new name, a web source keeps its pages.
            if is_web and not any(source.settings.web for source in workspace.sources.values()):
                urls = store.pages.values("url")
                record(workspace, Caller(f"the removal of {name}"), (Event("removed", url) for url in urls))
                store.pages.delete_keys(urls)
                store.pages.drop_unused_files()
            for table in reversed(store.per_source):
                table.delete(here)
    elif not is_listed:
        workspace.source(name)
    shutil.rmtree(workspace.clones / name, ignore_errors=True)
    return len(leaving)
