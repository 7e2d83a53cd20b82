"""The assets. Each calls its stage, and reports a data version and counts."""

from functools import partial
from typing import Any

import dagster as dg

from noesis_assets.config.settings import Settings
from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.results import StageResult
from noesis_assets.orchestration.bridge import Bridge, RunOptions, problem_metadata
from noesis_assets.orchestration.partitions import SOURCES
from noesis_assets.stages.pipeline import STAGES, run_stage
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace
from noesis_assets.upkeep.tidy import tidy_if_due

_DESCRIPTIONS = {
    "manifest": "One row is a file that the source holds, with its content hash and its lasting document id.",
    "documents": "One row is a file's text, with its title, state and tags.",
    "chunks": "One row is a passage, with its heading and its lines or page. Searchable by keyword.",
    "embeddings": "The `vector` column of `chunks`: one vector a passage, all from one model.",
    "symbols": "One row is a function, class, namespace or file; `edges` has their relations.",
    "symbol_summaries": "The rows of `summaries` for functions, classes and namespaces.",
    "file_summaries": "The rows of `summaries` for files, folders and the source.",
    "summary_embeddings": "The `vector` column of `summaries`.",
}


def build_assets(settings: Settings) -> list[dg.AssetsDefinition]:
    """The code versions follow the settings, so a changed setting shows just its own stage as stale."""
    versions = code_versions(settings)
    return [_asset(stage, versions[stage], priority=-index) for index, stage in enumerate(STAGES)]


def _run(stage: str, options: SyncOptions, workspace: Workspace, source: Source) -> StageResult:
    result = run_stage(workspace, stage, source, options)
    if stage == "summary_embeddings":  # the run's changes are searchable by now
        tidy_if_due(workspace)
    return result


def _asset(stage: str, code_version: str, priority: int) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage,
        deps=STAGES[stage].upstream,
        op_tags={"dagster/priority": str(priority)},
        description=_DESCRIPTIONS[stage],
        code_version=code_version,
        partitions_def=SOURCES,
        group_name="noesis",
        kinds={"lancedb"},
    )
    def materialize(
        context: dg.AssetExecutionContext, noesis: dg.ResourceParam[Bridge], options: RunOptions
    ) -> dg.MaterializeResult[None]:
        result = noesis.call(context.partition_key, partial(_run, stage, options.plain()))
        noesis.results[stage] = result
        metadata: dict[str, Any] = {**result.counts, **problem_metadata(result.problems)}
        if result.left_out:
            metadata["left_out"] = dict(result.left_out)
        if result.cost_usd:
            metadata["cost_usd"] = result.cost_usd
        # Earlier stages succeed with what they could read, so that the rest of the source moves on.
        if result.counts["missing"]:
            raise dg.Failure(result.problems[-1].reason, metadata)
        return dg.MaterializeResult(data_version=dg.DataVersion(result.version), metadata=metadata)

    return materialize
