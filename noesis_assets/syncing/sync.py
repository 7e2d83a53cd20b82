"""Bringing sources up to date."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from noesis_assets.config.source import Source, SyncOptions, Tags
from noesis_assets.domain.results import StageResult
from noesis_assets.domain.spending import Caps
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.sources import add_source, dropped_from_settings, remove_source
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.report import SyncReport
from noesis_assets.syncing.stamp import Stamp
from noesis_assets.syncing.targets import Targets, resolve_targets
from noesis_assets.syncing.vetting import vet_models, vet_prices
from noesis_assets.upkeep.schedule import sweep_is_due

Runner = Callable[[Workspace, Source, SyncOptions], dict[str, StageResult]]
_Work = list[tuple[Source, SyncOptions]]
_NO_CAPS = Caps()


def sync(
    workspace: Workspace,
    arguments: Sequence[str] = (),
    rehash: bool = False,
    allow_removals: bool = False,
    caps: Caps = _NO_CAPS,
    run: Runner | None = None,
    tags: Tags = (),
) -> SyncReport:
    """Each argument is a source, a path inside one, or a folder to add as one. With none, all are synced.

    Each source gets a Dagster run, unless another way to `run` its stages is given.
    """
    targets = resolve_targets(workspace, arguments)
    stamp = Stamp(workspace)
    report = SyncReport(new_sources=list(targets.new))
    work: _Work = []
    for source, options in _asked_for(workspace, targets, rehash, allow_removals):
        if not (rehash or options.paths or tags) and (idle := stamp.idle_result(source)):
            report.add(source.name, {"manifest": idle})
        else:
            work.append((source, replace(options, tags=tags)))
    vet_prices(workspace, caps)
    if not work and stamp.accounts_for_store and not sweep_is_due(workspace.layout):
        return report

    vet_models(workspace, [source for source, _ in work])
    workspace.budget.start_run(caps)
    for name, source in targets.new.items():
        add_source(workspace, name, source.settings)
    held = workspace.store.source_names() if not stamp.accounts_for_store or rehash else set()
    if not arguments:
        held = {name for name in held if not _clear_if_dropped(workspace, name, allow_removals, report)}
    _run(workspace, work, stamp, report, run or _in_dagster)
    stamp.save(held | workspace.sources.keys())
    return report


def dry_run(
    workspace: Workspace,
    arguments: Sequence[str] = (),
    rehash: bool = False,
    allow_removals: bool = False,
    caps: Caps = _NO_CAPS,
) -> SyncReport:
    """What `sync` would report with no caps, or more where a cascade is unknown. Changes nothing."""
    from noesis_assets.stages.pipeline import run_stages
    from noesis_assets.syncing.rehearsal import rehearsal_of

    with rehearsal_of(workspace) as view:
        targets = resolve_targets(view, arguments)
        work = _asked_for(view, targets, rehash, allow_removals)
        vet_prices(view, caps)
        vet_models(view, [source for source, _ in work])
        report = SyncReport(new_sources=list(targets.new))
        for source, options in work:
            report.add(source.name, run_stages(view, source, options))
        report.unpriced = sorted(view.budget.unpriced)
    return report


def _asked_for(workspace: Workspace, targets: Targets, rehash: bool, allow_removals: bool) -> _Work:
    return [
        (
            targets.new.get(name) or workspace.source(name),
            SyncOptions(() if "" in parts else tuple(sorted(parts)), rehash, allow_removals),
        )
        for name, parts in targets.parts.items()
    ]


def _in_dagster(workspace: Workspace, source: Source, options: SyncOptions) -> dict[str, StageResult]:
    from noesis_assets.orchestration.runs import materialize_source

    return materialize_source(workspace, source.name, options)


def _run(workspace: Workspace, work: _Work, stamp: Stamp, report: SyncReport, run: Runner) -> None:
    from noesis_assets.stages.freshness import pending_switch
    from noesis_assets.upkeep.tidy import tidy_if_due

    outcomes = [run(workspace, source, options) for source, options in work]
    for (source, options), results in zip(work, outcomes, strict=True):
        # Only now is it known whether a later source completed a change of model.
        results["embeddings"].problems += pending_switch(workspace, source.name)
        stamp.note(source, options, results)
        report.add(source.name, results)
    report.unpriced = sorted(workspace.budget.unpriced)
    tidy_if_due(workspace)


def _clear_if_dropped(workspace: Workspace, name: str, allow_removals: bool, report: SyncReport) -> bool:
    """A lost or reverted noesis.toml must not wipe a source, so that takes a confirmation."""
    if name in workspace.sources:
        return False
    if allow_removals or not workspace.store.manifest.count(equals("source", name)):
        report.counts["removed"] += remove_source(workspace, name)
        return True
    report.problems.append(dropped_from_settings(name))
    return False
