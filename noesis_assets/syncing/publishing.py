"""Bringing a source up to date for a request, in a Dagster run that bears the request's ids."""

from collections.abc import Callable

from noesis_assets.config.source import Source, Tags
from noesis_assets.domain.callers import Caller
from noesis_assets.domain.results import Problem
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.sync import sync

Publish = Callable[[Workspace, Source, Caller], list[Problem]]
"""Returns once the source's changes are searchable."""


def run_tags(caller: Caller) -> Tags:
    return tuple((f"noesis/{name}", value) for name, value in {"cause": "request", **caller.ids}.items())


def publish_now(workspace: Workspace, source: Source, caller: Caller) -> list[Problem]:
    return sync(workspace, [source.name], tags=run_tags(caller)).problems
