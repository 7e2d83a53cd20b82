"""An `s3://bucket/prefix` address."""

import re

from noesis_assets.domain.errors import UsageError

_ADDRESS = re.compile(r"s3://(?P<bucket>[a-z0-9][a-z0-9.-]+[a-z0-9])(?:/(?P<prefix>.*))?", re.I)


def is_bucket(location: str) -> bool:
    return location[:5].lower() == "s3://"


def split_bucket(location: str) -> tuple[str, str]:
    """The bucket, and the prefix with no slash at its end."""
    if not (found := _ADDRESS.fullmatch(location)) or not location.isprintable():
        raise UsageError(
            "Write s3://BUCKET or s3://BUCKET/PREFIX, with no key or port: those go in AWS_ACCESS_KEY_ID, "
            "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return found["bucket"], (found["prefix"] or "").rstrip("/")
