"""What Dagster's UI shows of a result. It has no login, so this holds paths but never a document's text."""

from typing import Any

import dagster as dg

from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.resources.store.search_table import SearchTable
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.table import Table

_PATHS_SHOWN = 50


def result_metadata(result: StageResult) -> dict[str, Any]:
    metadata: dict[str, Any] = {**result.counts, **problem_metadata(result.problems)}
    if result.counts.keys() & {"embedded_tokens", "llm_tokens"}:
        metadata["cost_usd"] = result.cost_usd
    if result.redone:
        metadata["changed_paths"] = dg.MetadataValue.json(sorted(result.redone)[:_PATHS_SHOWN])
    if result.left_out:
        metadata["left_out"] = dict(result.left_out)
    return metadata


def table_metadata(table: Table, source: str) -> dict[str, Any]:
    types = {field.name: str(field.type) for field in table.schema}
    if isinstance(table, SearchTable):
        model = table.model()
        types["vector"] = f"float32[{model.width}], from {model.name}" if model else "none yet"
    return {
        "dagster/table_name": table.name,
        "dagster/partition_row_count": table.count(equals("source", source)),
        "dagster/column_schema": dg.TableSchema.from_name_type_dict(types),
    }


def problem_metadata(problems: list[Problem]) -> dict[str, dg.MetadataValue[Any]]:
    behind = sum(problem.behind for problem in problems)
    shown = sorted(problems, key=lambda problem: not problem.behind)[:_PATHS_SHOWN]
    listed = {"problem_paths": dg.MetadataValue.json({p.place: p.reason for p in shown})} if shown else {}
    return {"behind": dg.MetadataValue.int(behind), "problems": dg.MetadataValue.int(len(problems)), **listed}
