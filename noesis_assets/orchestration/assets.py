"""The assets. Each calls its stage, and reports a data version and counts."""

from functools import partial
from typing import Any

import dagster as dg

from noesis_assets.config.settings import Settings
from noesis_assets.config.source import Source
from noesis_assets.domain.callers import Caller
from noesis_assets.domain.results import StageResult
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.bridge import Bridge, RunOptions
from noesis_assets.orchestration.metadata import result_metadata, table_metadata
from noesis_assets.orchestration.narrowing import Narrowed
from noesis_assets.orchestration.partitions import SOURCES
from noesis_assets.orchestration.pruning import prune_history
from noesis_assets.stages.pipeline import STAGES, run_stage
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace
from noesis_assets.upkeep.tidy import tidy_if_due

_DESCRIPTIONS = {
    "manifest": "One row is a file or page of the source, with its content hash and its lasting document id.",
    "documents": "One row is a file's text, with its title, state and tags.",
    "chunks": "One row is a passage, with its heading and its lines or page. Searchable by keyword.",
    "embeddings": "The `vector` column of `chunks`: one vector a passage, all from one model.",
    "symbols": "One row is a function, class, namespace or file; `edges` has their relations.",
    "symbol_summaries": "The rows of `summaries` for functions, classes and namespaces.",
    "file_summaries": "The rows of `summaries` for files, folders and the source.",
    "summary_embeddings": "The `vector` column of `summaries`.",
}
_TABLES = {stage: "summaries" if "summar" in stage else stage for stage in STAGES} | {"embeddings": "chunks"}


def build_assets(
    settings: Settings, condition: dg.AutomationCondition[Any] | None = None
) -> list[dg.AssetsDefinition]:
    """The code versions follow the settings, so a changed setting shows just its own stage as stale."""
    versions = code_versions(settings)
    return [_asset(stage, versions[stage], -index, condition) for index, stage in enumerate(STAGES)]


def _asset(
    stage: str, code_version: str, priority: int, condition: dg.AutomationCondition[Any] | None
) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage,
        deps=STAGES[stage].upstream,
        op_tags={"dagster/priority": str(priority)},
        description=_DESCRIPTIONS[stage],
        code_version=code_version,
        partitions_def=SOURCES,
        automation_condition=condition,
        group_name=jobs.GROUP,
        kinds={"lancedb"},
    )
    def materialize(
        context: dg.AssetExecutionContext, noesis: dg.ResourceParam[Bridge], noesis_options: RunOptions
    ) -> dg.MaterializeResult[None]:
        work = partial(_materialize, stage, context, noesis, noesis_options)
        made, lack = noesis.call(context.partition_key, work)
        if lack:
            raise dg.Failure(lack, made.metadata)
        return made

    return materialize


def _materialize(
    stage: str,
    context: dg.AssetExecutionContext,
    bridge: Bridge,
    given: RunOptions,
    workspace: Workspace,
    source: Source,
) -> tuple[dg.MaterializeResult[None], str]:
    """Also returns why vectors are missing. Other stages succeed with what they could do."""
    if stage == "manifest":
        prune_history(context.instance, workspace.home)
        context.instance.add_run_tags(context.run.run_id, {jobs.TENANT: workspace.tenant})
        if given.refresh and source.settings.web:
            from noesis_assets.web.refresh import due_pages, refresh_pages

            refresh_pages(workspace, due_pages(workspace), Caller("schedule").traced())
    result = bridge.results[stage] = _run(workspace, stage, source, given, bridge.narrowed)
    if stage == "summary_embeddings":  # the run's changes are searchable by now
        tidy_if_due(workspace)
    if stage in bridge.earlier:
        result.absorb(bridge.earlier[stage])
    if any(problem.behind for problem in result.problems):
        day = workspace.budget.refused_on
        marks = {jobs.BEHIND: "true"} | ({jobs.OUT_OF_BUDGET: str(day)} if day else {})
        context.instance.add_run_tags(context.run.run_id, marks)
    tags = {
        jobs.LISTING: result.listing,
        jobs.BASIS: result.basis,
        jobs.SETTINGS: workspace.settings.fingerprint(),
    }
    made: dg.MaterializeResult[None] = dg.MaterializeResult(
        data_version=dg.DataVersion(result.version),
        metadata=result_metadata(result)
        | table_metadata(getattr(workspace.store, _TABLES[stage]), source.name),
        tags={name: value for name, value in tags.items() if value},
    )
    return made, result.problems[-1].reason if result.counts["missing"] else ""


def _run(
    workspace: Workspace, stage: str, source: Source, given: RunOptions, part: Narrowed | None
) -> StageResult:
    if part and stage == "manifest":  # the watcher has written it, and may be waiting to see a removal whole
        return StageResult(
            STAGES[stage].version(workspace, source.name), listing=jobs.NOT_LISTED, basis=part.basis
        )
    return run_stage(workspace, stage, source, part.options if part else given.plain())
