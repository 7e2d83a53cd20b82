"""The pipeline as Dagster sees it, and `noesis sync` and `check` as Dagster runs."""
