"""Objects in S3 or a server like it, found and signed for as AWS's own tools do. Failures are OSErrors."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, Self

from noesis_assets.config.buckets import split_bucket
from noesis_assets.domain.extras import require_extra

CONNECTIONS = 16


class ObjectStat(NamedTuple):
    st_size: int
    st_mtime: float
    etag: str


@dataclass(frozen=True)
class BucketPath:
    """As much of `pathlib.Path` as the store needs. A folder is there while a key lies below it."""

    bucket: str
    key: str
    listed: ObjectStat | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, location: str) -> Self:
        require_extra("s3")
        return cls(*split_bucket(location))

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}".removesuffix("/")

    def __truediv__(self, name: str) -> BucketPath:
        return BucketPath(self.bucket, self.prefix + name)

    @property
    def prefix(self) -> str:
        """Of the keys below it."""
        return self.key and f"{self.key}/"

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def parent(self) -> BucketPath:
        return BucketPath(self.bucket, self.key.rpartition("/")[0])

    def read_bytes(self) -> bytes:
        return b"".join(self.blocks())

    def blocks(self, etag: str | None = None) -> Iterator[bytes]:
        """With an `etag`, it fails if the object has changed."""
        with self._calling() as client:
            condition = {"IfMatch": etag} if etag else {}
            yield from client.get_object(Bucket=self.bucket, Key=self.key, **condition)["Body"].iter_chunks(
                2**20
            )

    def write_bytes(self, data: bytes) -> None:
        with self._calling() as client:
            client.put_object(Bucket=self.bucket, Key=self.key, Body=data)

    def unlink(self, missing_ok: bool = True) -> None:
        with self._calling() as client:
            client.delete_object(Bucket=self.bucket, Key=self.key)

    def stat(self) -> ObjectStat:
        if self.listed:
            return self.listed
        first = next(self._listing(Prefix=self.key, MaxKeys=1), None)  # HEAD hides a missing bucket
        if first != self or not first.listed:
            raise FileNotFoundError(errno.ENOENT, "there is no such object", str(self))
        return first.listed

    def exists(self) -> bool:
        return self.first() is not None or next(self._listing(Prefix=self.key, MaxKeys=1), None) == self

    def first(self) -> BucketPath | None:
        """Of the objects below it, by key."""
        return next(self._listing(Prefix=self.prefix, MaxKeys=1), None)

    def iterdir(self) -> Iterator[BucketPath]:
        return self._listing(Prefix=self.prefix, Delimiter="/")

    def objects(self) -> Iterator[BucketPath]:
        """At any depth."""
        return self._listing(Prefix=self.prefix)

    def _listing(self, **query: object) -> Iterator[BucketPath]:
        with self._calling() as client:
            for page in client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, **query):
                if page.get("IsTruncated") and not page.get("NextContinuationToken"):
                    raise OSError(errno.EIO, "the listing broke off", str(self))
                for found in page.get("Contents", ()):
                    stat = ObjectStat(found["Size"], found["LastModified"].timestamp(), found["ETag"])
                    yield BucketPath(self.bucket, found["Key"], stat)
                for found in page.get("CommonPrefixes", ()):
                    yield BucketPath(self.bucket, found["Prefix"].removesuffix("/"))

    @contextmanager
    def _calling(self) -> Iterator[Any]:
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.parsers import ResponseParserError

        try:
            yield _client()
        except ClientError as error:
            code = error.response["Error"].get("Code", "")
            raise OSError(
                errno.ENOENT if code == "NoSuchKey" else errno.EIO, f"S3 says {code}", str(self)
            ) from None
        except (BotoCoreError, ResponseParserError) as error:
            raise OSError(errno.EIO, str(error).partition("\n")[0][:200], str(self)) from None


def storage_options() -> dict[str, str]:
    """For LanceDB, which finds the same credentials but not the same endpoint."""
    endpoint, region = _client().meta.endpoint_url, _client().meta.region_name
    if endpoint.endswith(".amazonaws.com"):
        return {}
    return {"endpoint": endpoint, "region": region, "allow_http": str(endpoint.startswith("http:")).lower()}


def _client() -> Any:
    return _client_for(os.getpid(), *(f"{k}={v}" for k, v in os.environ.items() if k.startswith("AWS_")))


@cache
def _client_for(*circumstances: object) -> Any:
    import boto3
    from botocore.config import Config

    config = Config(connect_timeout=10, max_pool_connections=CONNECTIONS, retries={"mode": "standard"})
    return boto3.Session().client("s3", config=config)
