"""What the graph and summary stages would change. Writes nothing and calls no model."""

from noesis_assets.config.source import Source
from noesis_assets.domain.errors import Overtaken
from noesis_assets.domain.results import Problem
from noesis_assets.stages.graph_plan import GraphPlan
from noesis_assets.stages.llm_calls import LlmCalls
from noesis_assets.stages.llm_choice import expected_writer
from noesis_assets.stages.summary_inputs import SummaryInputs
from noesis_assets.stages.summary_plan import SummaryPlan
from noesis_assets.stages.workspace import Workspace


def graph_differences(workspace: Workspace, source: Source, trusting: bool) -> list[Problem]:
    """Unless `trusting`, the whole graph is linked again and compared."""
    plan = GraphPlan(workspace, source)
    paths = {*plan.stale, *plan.orphans}
    if not trusting:
        paths.update(row["path"] for rows in plan.symbol_changes(plan.files) for row in rows)
        paths.update(path for change in plan.edge_changes(plan.files) for path in change.paths)
    return [
        *(Problem(source.name, path, "its symbols or edges are not current") for path in paths),
        *plan.problems,
    ]


def summary_differences(workspace: Workspace, source: Source, trusting: bool) -> list[Problem]:
    """Unless `trusting`, every summary is put together again, from the stored replies, and compared."""
    writer = expected_writer(workspace)
    plan = SummaryPlan(workspace, SummaryInputs(workspace, source.name, writer))
    stored = dict(plan.rows)
    try:
        waves = [*plan.inputs.symbol_waves(), *plan.inputs.tree_waves()]
        orphans = plan.drop_others(waves)
        calls = LlmCalls(workspace, writer, published=plan.published_replies)
        changed = [change.node.path for page in plan.changes(waves, calls, trusting) for change in page]
    except Overtaken:
        return [Problem(source.name, "", "its summaries wait for its code graph")]
    stale = (row["path"] for row in plan.rows.values() if row["stale"])
    paths = {*changed, *stale, *(stored[node_id]["path"] for node_id in orphans)}
    return [Problem(source.name, path, "a summary is stale") for path in paths]
