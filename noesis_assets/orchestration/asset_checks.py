"""The checks as Dagster asset checks."""

import warnings

import dagster as dg

from noesis_assets.checks.integrity import Check
from noesis_assets.orchestration.bridge import Bridge
from noesis_assets.orchestration.metadata import problem_metadata
from noesis_assets.orchestration.partitions import SOURCES


def build_check(check: Check) -> dg.AssetChecksDefinition:
    def evaluate(
        context: dg.AssetCheckExecutionContext, noesis: dg.ResourceParam[Bridge]
    ) -> dg.AssetCheckResult:
        problems = noesis.findings[check.name] = noesis.call(context.partition_key, check.find)
        return dg.AssetCheckResult(passed=not problems, metadata=problem_metadata(problems))

    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # partitioned checks
        return dg.asset_check(
            asset=check.asset, name=check.name, description=check.description, partitions_def=SOURCES
        )(evaluate)
