"""What `dagster dev` loads: the definitions for NOESIS_HOME, or for the home around the current folder."""

import dagster as dg

from noesis_assets.checks.integrity import CHECKS
from noesis_assets.config.home import Home
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.asset_checks import build_check
from noesis_assets.orchestration.assets import build_assets
from noesis_assets.orchestration.bridge import Bridge, RunOptions
from noesis_assets.orchestration.schedules import noesis_upkeep, noesis_web_refresh
from noesis_assets.orchestration.staleness import automation_sensor, when_stale
from noesis_assets.sensors.sources import noesis_filesystem, noesis_git_diff


def build_definitions(home: Home) -> dg.Definitions:
    """Fit to merge into another project's: it leaves the default executor alone."""
    return dg.Definitions(
        assets=build_assets(home.settings(), when_stale(home)),
        asset_checks=[build_check(check) for check in CHECKS],
        jobs=[jobs.SYNC, jobs.SYNC_AND_CHECK],
        sensors=[noesis_filesystem, noesis_git_diff, automation_sensor()],
        schedules=[noesis_upkeep, noesis_web_refresh],
        resources={"noesis": Bridge(home), "noesis_options": RunOptions()},
    )


@dg.definitions
def defs() -> dg.Definitions:
    return dg.Definitions.merge(
        build_definitions(Home.find()), dg.Definitions(executor=dg.in_process_executor)
    )
