"""Bringing sources up to date."""

from collections.abc import Sequence

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.errors import ModelError, WrongModel
from noesis_assets.domain.states import Mode
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.sources import add_source, dropped_from_settings, remove_source
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.report import SyncReport
from noesis_assets.syncing.stamp import Stamp
from noesis_assets.syncing.targets import resolve_targets
from noesis_assets.upkeep.schedule import sweep_is_due


def sync(
    workspace: Workspace, arguments: Sequence[str] = (), rehash: bool = False, allow_removals: bool = False
) -> SyncReport:
    """Each argument is a source, a path inside one, or a folder to add as one. With none, all are synced."""
    targets = resolve_targets(workspace, arguments)
    stamp = Stamp(workspace)
    report = SyncReport(new_sources=list(targets.new))
    work: list[tuple[Source, SyncOptions]] = []
    for name, parts in targets.parts.items():
        source = targets.new.get(name) or workspace.source(name)
        options = SyncOptions(() if "" in parts else tuple(sorted(parts)), rehash, allow_removals)
        if not (rehash or options.paths) and (idle := stamp.idle_result(source)):
            report.add({"manifest": idle})
        else:
            work.append((source, options))
    if not work and stamp.accounts_for_store and not sweep_is_due(workspace.layout):
        return report

    _vet_model(workspace, [source for source, _ in work])
    for name, source in targets.new.items():
        add_source(workspace, name, source.settings)
    held = workspace.store.source_names() if not stamp.accounts_for_store or rehash else set()
    if not arguments:
        held = {name for name in held if not _clear_if_dropped(workspace, name, allow_removals, report)}
    _run(workspace, work, stamp, report)
    stamp.save(held | workspace.sources.keys())
    return report


def _run(
    workspace: Workspace, work: list[tuple[Source, SyncOptions]], stamp: Stamp, report: SyncReport
) -> None:
    from noesis_assets.orchestration.runs import materialize_source
    from noesis_assets.stages.freshness import pending_switch
    from noesis_assets.upkeep.tidy import tidy_if_due

    outcomes = [materialize_source(workspace, source.name, options) for source, options in work]
    for (source, options), results in zip(work, outcomes, strict=True):
        # Only now is it known whether a later source completed a change of model.
        results["embeddings"].problems += pending_switch(workspace, source.name)
        stamp.note(source, options, results)
        report.add(results)
    tidy_if_due(workspace)


def _vet_model(workspace: Workspace, sources: list[Source]) -> None:
    """Refuses a missing or wrong model before anything is changed."""
    model = workspace.model_to_write()
    workspace.api_base_of(model)
    recorded = workspace.store.chunks.model() if workspace.layout.exists() else None
    if (recorded and recorded.name == model) or all(
        source.settings.mode is not Mode.RAG for source in sources
    ):
        return
    try:
        workspace.embedder(model).prepare()
    except WrongModel:
        raise
    except ModelError:
        pass  # keyword search needs no model, and the embeddings stage reports this


def _clear_if_dropped(workspace: Workspace, name: str, allow_removals: bool, report: SyncReport) -> bool:
    """A lost or reverted noesis.toml must not wipe a source, so that takes a confirmation."""
    if name in workspace.sources:
        return False
    if allow_removals or not workspace.store.manifest.count(equals("source", name)):
        report.counts["removed"] += remove_source(workspace, name)
        return True
    report.problems.append(dropped_from_settings(name))
    return False
