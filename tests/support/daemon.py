"""What Dagster's daemon does with the sensors, one tick at a time and in this process."""

import dagster as dg

from noesis_assets.config.home import Home
from noesis_assets.definitions import build_definitions
from noesis_assets.orchestration.partitions import PARTITIONS_NAME


class Daemon:
    def __init__(self, world, instance):
        self.world, self.instance = world, instance
        self.skipped = None
        self._cursors = {}

    @property
    def definitions(self):
        return build_definitions(Home(self.world.home))

    @property
    def partitions(self):
        return set(self.instance.get_dynamic_partitions(PARTITIONS_NAME))

    def tick(self, name="noesis_filesystem"):
        definitions = self.definitions
        context = dg.build_sensor_context(
            self.instance, self._cursors.get(name), definitions=definitions, resources=definitions.resources
        )
        with context:
            tick = definitions.resolve_sensor_def(name)(context)
        for request in tick.dynamic_partitions_requests:
            if isinstance(request, dg.AddDynamicPartitionsRequest):
                self.instance.add_dynamic_partitions(PARTITIONS_NAME, request.partition_keys)
            else:
                for key in request.partition_keys:
                    self.instance.delete_dynamic_partition(PARTITIONS_NAME, key)
        self._cursors[name], self.skipped = tick.cursor, tick.skip_reason and tick.skip_reason.skip_message
        return tick.run_requests

    def schedule(self, name):
        definitions = self.definitions
        with dg.build_schedule_context(self.instance, resources=definitions.resources) as context:
            return list(definitions.resolve_schedule_def(name)(context))

    def run(self, partition="default/docs", assets=None, tags=None, config=None):
        """With the world's counting models."""
        tenant = partition.partition("/")[0]
        workspace = self.world.workspace(tenant)
        definitions = self.definitions
        definitions.resources["noesis"].workspace = workspace
        return definitions.resolve_job_def("noesis_sync").execute_in_process(
            instance=self.instance,
            partition_key=partition,
            tags=tags,
            asset_selection=assets and [dg.AssetKey(name) for name in assets],
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}} | (config or {}),
            raise_on_error=False,
        )

    def round(self, name="noesis_filesystem"):
        """Returns the cause of each run, by partition."""
        requests = self.tick(name)
        for request in requests:
            self.run(request.partition_key, tags=request.tags)
        return {request.partition_key: request.tags["noesis/cause"] for request in requests}

    def stale(self):
        """The assets that the automation condition asks for, by partition."""
        definitions = self.definitions
        result = dg.evaluate_automation_conditions(definitions, self.instance)
        found = {}
        for spec in definitions.resolve_all_asset_specs():
            for partition in result.get_requested_partitions(spec.key):
                found.setdefault(partition, set()).add(spec.key.path[0])
        return found
