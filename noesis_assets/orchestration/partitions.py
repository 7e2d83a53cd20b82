"""One partition a source, keyed `tenant/source`."""

import dagster as dg

from noesis_assets.config.settings import DEFAULT_TENANT, Settings

PARTITIONS_NAME = "noesis_sources"
SOURCES = dg.DynamicPartitionsDefinition(name=PARTITIONS_NAME)


def partition_key(tenant: str, source: str) -> str:
    return f"{tenant}/{source}"


def partition_keys(settings: Settings) -> set[str]:
    tenants = {DEFAULT_TENANT, *settings.tenants}
    return {partition_key(tenant, source) for tenant in tenants for source in settings.sources_of(tenant)}
