"""One partition a source, keyed `tenant/source`."""

import dagster as dg

PARTITION_TAG = "dagster/partition"
PARTITIONS_NAME = "noesis_sources"
SOURCES = dg.DynamicPartitionsDefinition(name=PARTITIONS_NAME)


def partition_key(tenant: str, source: str) -> str:
    return f"{tenant}/{source}"
