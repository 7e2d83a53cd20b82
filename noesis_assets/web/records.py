"""Records that expire. An id begins with the time at which it does, so a sweep reads no file."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from noesis_assets.domain.errors import Expired, NotFound
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.shelf import Shelf

REVIEWS, PREVIEWS, TASKS = "reviews", "previews", "tasks"
ID = re.compile(r"[0-9a-f]{32}")


def new_id(lifetime: timedelta) -> str:
    return f"{int(1000 * (time.time() + lifetime.total_seconds())):011x}{secrets.token_hex(11)[:21]}"


def expiry_of(name: str) -> datetime:
    return datetime.fromtimestamp(min(int(name[:11], 16) / 1000, 1e11), UTC)


def erase_expired(layout: StoreLayout) -> None:
    for shelf in (Shelf(layout.web / kind) for kind in (PREVIEWS, REVIEWS, TASKS)):
        shelf.delete(name for name in shelf.names() if ID.match(name) and _has_expired(name))


def _has_expired(name: str) -> bool:
    return expiry_of(name) <= datetime.now(UTC)


class Records[T: BaseModel]:
    def __init__(self, layout: StoreLayout, kind: str, model: type[T], noun: str) -> None:
        self._layout = layout
        self._shelf = Shelf(layout.web / kind)
        self._model = model
        self._noun = noun

    def __iter__(self) -> Iterator[T]:
        """The latest first."""
        for name in reversed(self._shelf.names()):
            with suppress(NotFound):
                yield self.get(name)

    def get(self, record_id: str) -> T:
        if ID.fullmatch(record_id):
            if _has_expired(record_id):
                erase_expired(self._layout)
                raise Expired(f"The {self._noun} {record_id} has expired, or never was.")
            with suppress(FileNotFoundError):
                return self._model.model_validate_json(self._shelf.read(record_id))
        raise NotFound(f"There is no {self._noun} {record_id[:40]}.")

    def save(self, record_id: str, record: T) -> None:
        self._shelf.write(record_id, record.model_dump_json())
