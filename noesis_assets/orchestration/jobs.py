"""The jobs, and the tags that say what a run was for and how far it got."""

import dagster as dg

GROUP = "noesis"

CAUSE = "noesis/cause"
TENANT = "noesis/tenant_id"
ASKED = "noesis/asked"  # a fingerprint of the source and settings for which a sensor asked
BEHIND = "noesis/behind"  # the run succeeded with what it could do, and a later one can do more
OUT_OF_BUDGET = "noesis/out_of_budget"  # on this UTC day
# These three are on materializations. See `StageResult`.
LISTING, BASIS, SETTINGS = "noesis/listing", "noesis/basis", "noesis/settings"
NOT_LISTED = "not-listed"  # in place of the listing, after a run over a part of the source

ASSETS = dg.AssetSelection.groups(GROUP)
# A process a step would import everything again each time.
SYNC = dg.define_asset_job(
    "noesis_sync",
    ASSETS.without_checks(),
    description="Brings a source up to date.",
    executor_def=dg.in_process_executor,
)
SYNC_AND_CHECK = dg.define_asset_job(
    "noesis_sync_and_check",
    ASSETS,
    description="Brings a source up to date, and runs the checks, whose cost grows with the source.",
    executor_def=dg.in_process_executor,
)
CHECK = dg.define_asset_job("noesis_check", dg.AssetSelection.all_asset_checks())
