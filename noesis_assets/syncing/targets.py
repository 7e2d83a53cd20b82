"""What the arguments of `noesis sync` mean: sources, parts of sources, or new folders."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from noesis_assets.config.buckets import is_bucket
from noesis_assets.config.remotes import Remote
from noesis_assets.config.settings import SourceSettings
from noesis_assets.config.source import Source, is_within
from noesis_assets.domain.errors import UsageError
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.sources import location_of, name_for
from noesis_assets.stages.workspace import Workspace


@dataclass
class Targets:
    parts: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by source; "" is all of it
    new: dict[str, Source] = field(default_factory=dict)


def resolve_targets(workspace: Workspace, arguments: Sequence[str]) -> Targets:
    """Changes nothing, so a wrong argument leaves everything as it was."""
    targets = Targets()
    if not arguments and not workspace.sources and not workspace.layout.exists():
        raise UsageError("There are no sources yet: run `noesis sync FOLDER`.")
    for argument in arguments or workspace.sources:
        name, part = _resolve(workspace, argument, targets) if arguments else (argument, "")
        targets.parts[name].add(part)
    return targets


def anchored(workspace: Workspace, arguments: Sequence[str]) -> list[str]:
    """The same arguments, for a process with another current folder."""
    return [
        given
        if given in ("", *workspace.sources) or is_bucket(given) or Remote.parse(given)
        else os.path.realpath(os.path.expanduser(given))
        for given in arguments
    ]


def _resolve(workspace: Workspace, argument: str, targets: Targets) -> tuple[str, str]:
    sources = workspace.sources | targets.new
    if argument in sources:
        return argument, ""
    if is_bucket(argument):
        location = location_of(workspace, argument)
        known = (name for name, source in sources.items() if source.location.rstrip("/") == location)
        return next(known, None) or _new_source(workspace, Path(location), argument, targets), ""
    if Remote.parse(argument):
        raise UsageError(
            "For a web page, run `noesis web fetch URL`; for git, `noesis source add NAME URL --git`."
        )
    if not argument:
        raise UsageError("An empty argument names no source or folder.")
    path = Path(os.path.realpath(os.path.expanduser(argument)))
    holders = [source for source in sources.values() if path.is_relative_to(source.root)]
    if holders:
        source = max(holders, key=lambda source: (len(source.root.parts), not source.settings.git))
        if not source.is_folder:
            return source.name, ""
        part = "/".join(path.relative_to(source.root).parts)
        if not part or os.path.lexists(path) or _was_indexed(workspace, source, part):
            return source.name, part
    if os.path.isfile(path):
        raise UsageError(f"{argument} is a file outside every source: sync its folder, {path.parent}.")
    if not os.path.exists(path):
        raise UsageError(f"There is no source, folder or file {argument}.")
    return _new_source(workspace, path, argument, targets), ""


def _new_source(workspace: Workspace, path: Path, argument: str, targets: Targets) -> str:
    name = name_for(path, {*workspace.sources, *targets.new})
    targets.new[name] = workspace.resolve(name, SourceSettings(location=location_of(workspace, argument)))
    return name


def _was_indexed(workspace: Workspace, source: Source, part: str) -> bool:
    if not workspace.layout.exists():
        return False
    store, here = workspace.store, equals("source", source.name)
    return any(
        is_within(path, [part])
        for table in (store.manifest, store.departed)
        for path in table.values("path", here)
    )
