"""What `dagster dev` loads: the definitions for NOESIS_HOME, or for the home around the current folder."""

import dagster as dg

from noesis_assets.checks.integrity import CHECKS
from noesis_assets.config.home import Home
from noesis_assets.orchestration.asset_checks import build_check
from noesis_assets.orchestration.assets import build_assets
from noesis_assets.orchestration.bridge import Bridge, RunOptions
from noesis_assets.sensors.sources import source_partitions


def build_definitions(home: Home) -> dg.Definitions:
    return dg.Definitions(
        assets=build_assets(home.settings()),
        asset_checks=[build_check(check) for check in CHECKS],
        sensors=[source_partitions],
        resources={"noesis": Bridge(home), "options": RunOptions()},
        executor=dg.in_process_executor,  # a process a step would import everything again each time
    )


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Home.find())
