"""The steps that spread a stage's shares over workers. Nothing passes between them but a share's number."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import dagster as dg

from noesis_assets.config.source import Source
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.results import MODEL_COUNTS, StageResult
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.bridge import Bridge
from noesis_assets.stages.shares import ROUNDS, Round, Share
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace


def after_rounds(stage: str, upstream: dict[str, Any]) -> Any:
    """For use in a graph. What it returns is there once every share is done."""
    for each in ROUNDS[stage]:
        done = _plan(each, list(upstream))(**upstream).map(_compute(stage, each)).collect()
        upstream = {"earlier": done}
    return done


def _plan(round_: Round, after: list[str]) -> dg.OpDefinition:
    @dg.op(
        name=f"plan_{round_.name}", ins=dict.fromkeys(after, dg.In(dg.Nothing)), out=dg.DynamicOut(dg.Nothing)
    )
    def plan(
        context: dg.OpExecutionContext, noesis: dg.ResourceParam[Bridge]
    ) -> Iterator[dg.DynamicOutput[None]]:
        for share in noesis.call(context.partition_key, round_.shares):
            yield dg.DynamicOutput(None, f"{share.number}_of_{share.of}")

    return plan


def _compute(stage: str, round_: Round) -> dg.OpDefinition:
    @dg.op(name=round_.name, ins={"planned": dg.In(dg.Nothing)}, out=dg.Out(dg.Nothing))
    def compute(context: dg.OpExecutionContext, noesis: dg.ResourceParam[Bridge]) -> dg.Output[None]:
        share = Share(*map(int, (context.get_mapping_key() or "").split("_of_")))

        def work(workspace: Workspace, source: Source) -> StageResult:
            require_same_settings(context, workspace, source)
            return round_.run(workspace, stage, source, share)

        result = noesis.call(context.partition_key, work)
        return dg.Output(None, metadata={**result.counts, "cost_usd": result.cost_usd})

    return compute


def paid_by_workers(context: dg.OpExecutionContext, stage: str) -> StageResult:
    """As this run's shares of the stage have reported it."""
    total = StageResult()
    for entry in context.instance.all_logs(context.run_id, dg.DagsterEventType.STEP_OUTPUT):
        if entry.dagster_event and (entry.step_key or "").startswith(f"{stage}."):
            told: dict[str, Any] = {
                k: v.value for k, v in entry.dagster_event.step_output_data.metadata.items()
            }
            total.counts.update({name: told[name] for name in MODEL_COUNTS if name in told})
            total.cost_usd += told.get("cost_usd", 0)
    return total


def terms_of(workspace: Workspace, source: Source) -> str:
    """All that must be the same on every machine of a run."""
    settings = workspace.settings
    return digest(
        version("noesis"),
        code_versions(settings),
        settings.store.uri,
        bool(settings.store.locks),
        settings.budget,
        source.settings,
    )


def require_same_settings(context: dg.OpExecutionContext, workspace: Workspace, source: Source) -> None:
    if context.run.tags.get(jobs.ON_WORKERS) not in (None, terms_of(workspace, source)):
        raise UsageError(
            "This worker differs from the run in its store, source, models, budget, reading or chunking, "
            "in its version of Noesis, or in having Tesseract. Give every machine the same."
        )
