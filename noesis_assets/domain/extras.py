"""The features whose libraries are installed only on request."""

from importlib.util import find_spec

from noesis_assets.domain.errors import UsageError

_EXTRAS = {"s3": ("An s3:// address", ["boto3"]), "celery": ("workers.broker", ["dagster_celery", "redis"])}


def require_extra(name: str) -> None:
    feature, modules = _EXTRAS[name]
    if not all(map(find_spec, modules)):
        raise UsageError(
            f"{feature} needs the extra `{name}`: in a clone of Noesis, run `pip install '.[{name}]'` or "
            f"`uv sync --extra {name}`."
        )
