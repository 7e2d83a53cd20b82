"""The Dagster instance of deploy/dagster.yaml."""

import json
import os
from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef


class ProductionInstance(dg.DagsterInstance):
    """Dagster takes no `env:` in these groups, so DAGSTER_RUN_RETRIES__MAX_RETRIES and its like stand in."""

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        """It adds no keys to dagster.yaml."""
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, Any]:
        return InstanceRef.config_defaults(base_dir)

    def get_settings(self, settings_key: str) -> Any:
        stated = super().get_settings(settings_key)
        if settings_key not in ("run_retries", "run_monitoring"):
            return stated
        prefix = f"DAGSTER_{settings_key.upper()}__"
        given = {
            name.removeprefix(prefix): value for name, value in os.environ.items() if name.startswith(prefix)
        }
        return {**stated, **{name.lower(): json.loads(value.lower()) for name, value in given.items()}}
