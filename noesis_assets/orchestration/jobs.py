"""The jobs, and the tags that say what a run was for and how far it got."""

from typing import Any

import dagster as dg

GROUP = "noesis"

CAUSE = "noesis/cause"
TENANT = "noesis/tenant_id"
ON_WORKERS = "noesis/on_workers"  # a fingerprint of the settings that they must have
ASKED = "noesis/asked"  # a fingerprint of the source and settings for which a sensor asked
BEHIND = "noesis/behind"  # the run succeeded with what it could do, and a later one can do more
OUT_OF_BUDGET = "noesis/out_of_budget"  # on this UTC day
# These three are on materializations. See `StageResult`.
LISTING, BASIS, SETTINGS = "noesis/listing", "noesis/basis", "noesis/settings"
NOT_LISTED = "not-listed"  # in place of the listing, after a run over a part of the source

ASSETS = dg.AssetSelection.groups(GROUP)
SYNC, SYNC_AND_CHECK = "noesis_sync", "noesis_sync_and_check"
CHECK = dg.define_asset_job("noesis_check", dg.AssetSelection.all_asset_checks())


def sync_jobs(executor: dg.ExecutorDefinition = dg.in_process_executor) -> list[Any]:
    """By default in one process, since a process for each step would import everything again."""
    checks = "Brings a source up to date, and runs the checks, whose cost grows with the source."
    return [
        dg.define_asset_job(name, assets, description=description, executor_def=executor)
        for name, assets, description in (
            (SYNC, ASSETS.without_checks(), "Brings a source up to date."),
            (SYNC_AND_CHECK, ASSETS, checks),
        )
    ]
