"""Keeps Dagster's partitions equal to the sources in noesis.toml."""

import dagster as dg

from noesis_assets.orchestration.bridge import Bridge
from noesis_assets.orchestration.partitions import PARTITIONS_NAME, SOURCES, partition_keys


@dg.sensor(minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def source_partitions(
    context: dg.SensorEvaluationContext, noesis: dg.ResourceParam[Bridge]
) -> dg.SensorResult:
    """Adds a partition for each new source, and drops those of removed sources."""
    wanted = partition_keys(noesis.home.settings())
    known = set(context.instance.get_dynamic_partitions(PARTITIONS_NAME))
    if wanted == known:
        return dg.SensorResult(skip_reason="Every source has its partition.")
    return dg.SensorResult(
        dynamic_partitions_requests=[
            SOURCES.build_add_request(sorted(wanted - known)),
            SOURCES.build_delete_request(sorted(known - wanted)),
        ]
    )
