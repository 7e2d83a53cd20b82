"""The home's own Dagster instance."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import DBAPIError

from noesis_assets.config.home import Home
from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.errors import StoreError, UsageError
from noesis_assets.orchestration.partitions import PARTITIONS_NAME


@contextmanager
def open_instance(home: Home, *partitions: str) -> Iterator[dg.DagsterInstance]:
    """Creates it if need be, and registers the partitions."""
    try:
        with home.lock():  # two processes cannot both set up SQLite's tables
            if not (settings := home.dagster_home / "dagster.yaml").exists():
                write_atomically(settings, (files(__package__) / settings.name).read_text())
            instance = _instance_in(home.dagster_home)
            instance.add_dynamic_partitions(PARTITIONS_NAME, partitions)
        with instance:
            yield instance
    except (DBAPIError, sqlite3.Error) as error:
        raise StoreError(
            f"Could not record the run in {home.dagster_home}: {getattr(error, 'orig', error)}. "
            "Check that its database is up and has room; that holds only run history, and can be deleted."
        ) from error


def _instance_in(folder: Path) -> dg.DagsterInstance:
    try:
        return dg.DagsterInstance.from_config(str(folder))
    except dg.DagsterInvalidConfigError:
        raise UsageError(f"{folder}/dagster.yaml is wrong, or names a variable that is not set.") from None
    except Exception as error:
        if not type(error).__module__.startswith("dagster_postgres"):  # which takes long to import
            raise
        raise StoreError(
            f"The PostgreSQL server that {folder}/dagster.yaml names cannot be reached."
        ) from None


def is_own(instance: dg.DagsterInstance, home: Home) -> bool:
    """Another instance may hold other people's runs."""
    return (
        not instance.is_ephemeral and Path(instance.root_directory).resolve() == home.dagster_home.resolve()
    )
