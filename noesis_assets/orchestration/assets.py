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
from noesis_assets.orchestration.fan_out import after_rounds, paid_by_workers, require_same_settings
from noesis_assets.orchestration.metadata import result_metadata, table_metadata
from noesis_assets.orchestration.narrowing import Narrowed
from noesis_assets.orchestration.partitions import SOURCES
from noesis_assets.orchestration.pruning import prune_history
from noesis_assets.stages.pipeline import STAGES, run_stage
from noesis_assets.stages.shares import ROUNDS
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
    settings: Settings, condition: dg.AutomationCondition[Any] | None = None, fan_out: bool = False
) -> list[dg.AssetsDefinition]:
    """The code versions follow the settings, so a changed setting shows just its own stage as stale."""
    versions = code_versions(settings)
    shared = {"partitions_def": SOURCES, "automation_condition": condition, "group_name": jobs.GROUP}
    assets = []
    for index, stage in enumerate(STAGES):
        about = {
            "name": stage,
            "description": _DESCRIPTIONS[stage],
            "code_version": versions[stage],
            **shared,
        }
        priority = {"dagster/priority": str(-index)}
        assets.append(
            _fanned_out(stage, about)
            if fan_out and stage in ROUNDS
            else _plain(stage, about, {} if fan_out else priority)
        )
    return assets


def _plain(stage: str, about: dict[str, Any], op_tags: dict[str, str]) -> dg.AssetsDefinition:
    def materialize(
        context: dg.AssetExecutionContext, noesis: dg.ResourceParam[Bridge], noesis_options: RunOptions
    ) -> dg.MaterializeResult[None]:
        return _made(stage, context.op_execution_context, noesis, noesis_options)

    return dg.asset(materialize, deps=STAGES[stage].upstream, op_tags=op_tags, kinds={"lancedb"}, **about)


def _fanned_out(stage: str, about: dict[str, Any]) -> dg.AssetsDefinition:
    """The same asset, as a graph: rounds of shares for the workers, and then the one step that publishes."""

    @dg.op(
        name=f"publish_{stage}",
        ins={"after": dg.In(dg.Nothing)},
        out=dg.Out(dg.Nothing),
        code_version=about["code_version"],
    )
    def publish(
        context: dg.OpExecutionContext, noesis: dg.ResourceParam[Bridge], noesis_options: RunOptions
    ) -> dg.Output[None]:
        made = _made(stage, context, noesis, noesis_options)
        return dg.Output(None, metadata=made.metadata, data_version=made.data_version, tags=made.tags)

    def graph(**upstream: Any) -> Any:
        return publish(after_rounds(stage, upstream))

    ins = {name: dg.AssetIn(dagster_type=dg.Nothing) for name in STAGES[stage].upstream}
    return dg.graph_asset(ins=ins, kinds={"lancedb"}, **about)(graph)


def _made(
    stage: str, context: dg.OpExecutionContext, bridge: Bridge, given: RunOptions
) -> dg.MaterializeResult[None]:
    made, lack = bridge.call(context.partition_key, partial(_materialize, stage, context, bridge, given))
    if lack:
        raise dg.Failure(lack, made.metadata)
    return made


def _materialize(
    stage: str,
    context: dg.OpExecutionContext,
    bridge: Bridge,
    given: RunOptions,
    workspace: Workspace,
    source: Source,
) -> tuple[dg.MaterializeResult[None], str]:
    """Also returns why vectors are missing. Other stages succeed with what they could do."""
    require_same_settings(context, workspace, source)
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
    if jobs.ON_WORKERS in context.run.tags:
        result.absorb(paid_by_workers(context, stage))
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
    if not part:
        return run_stage(workspace, stage, source, given.plain())
    if stage == "manifest":  # the watcher has written it, and may be waiting to see a removal whole
        return StageResult(
            STAGES[stage].version(workspace, source.name), listing=jobs.NOT_LISTED, basis=part.basis
        )
    result = run_stage(workspace, stage, source, part.options)
    part.options = part.options.after(result)
    return result
