"""What `dagster dev` loads: the definitions for NOESIS_HOME, or for the home around the current folder."""

import dagster as dg

from noesis_assets.checks.integrity import CHECKS
from noesis_assets.config.home import Home
from noesis_assets.domain.extras import require_extra
from noesis_assets.orchestration import jobs
from noesis_assets.orchestration.asset_checks import build_check
from noesis_assets.orchestration.assets import build_assets
from noesis_assets.orchestration.bridge import Bridge, RunOptions
from noesis_assets.orchestration.schedules import noesis_upkeep, noesis_web_refresh
from noesis_assets.orchestration.staleness import automation_sensor, when_stale
from noesis_assets.sensors.sources import source_sensors


def build_definitions(home: Home) -> dg.Definitions:
    """Fit to merge into another project's: it leaves the default executor alone."""
    settings, targets = home.settings(), jobs.sync_jobs(_executor(home))
    return dg.Definitions(
        assets=build_assets(settings, when_stale(home), fan_out=bool(settings.workers.broker)),
        asset_checks=[build_check(check) for check in CHECKS],
        jobs=targets,
        sensors=[*source_sensors(targets), automation_sensor()],
        schedules=[noesis_upkeep, noesis_web_refresh],
        resources={"noesis": Bridge(home), "noesis_options": RunOptions()},
    )


def _executor(home: Home) -> dg.ExecutorDefinition:
    if not home.settings().workers.broker:
        return dg.in_process_executor
    require_extra("celery")
    from noesis_assets.orchestration.workers import celery_executor

    return celery_executor(home)


@dg.definitions
def defs() -> dg.Definitions:
    home = Home.find()
    return dg.Definitions.merge(build_definitions(home), dg.Definitions(executor=_executor(home)))
