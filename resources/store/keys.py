"""API keys, one small file each. Only a key's hash is stored."""

import json
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store.places import Place, entries, write

_ID_CHARS = 12


class KeyRecord(NamedTuple):
    id: str
    tenant: str
    name: str
    created: str


def new_key(tenant: str, name: str) -> tuple[str, KeyRecord]:
    key = f"noesis_{secrets.token_hex(24)}"
    return key, KeyRecord(digest(key)[:_ID_CHARS], tenant, name, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")


class Keys:
    def __init__(self, folder: Place) -> None:
        self._folder = folder

    def create(self, tenant: str, name: str) -> tuple[str, KeyRecord]:
        key, record = new_key(tenant, name)
        write(self._file(key), json.dumps(record._asdict()))
        return key, record

    def find(self, key: str) -> KeyRecord | None:
        try:
            return _read(self._file(key))
        except FileNotFoundError:
            return None

    def of(self, tenant: str) -> dict[Place, KeyRecord]:
        """The oldest first."""
        records = sorted(
            ((file, _read(file)) for file in entries(self._folder, ".json")), key=lambda p: p[1].created
        )
        return {file: record for file, record in records if record.tenant == tenant}

    def revoke(self, tenant: str, id_or_key: str) -> KeyRecord:
        for file, record in self.of(tenant).items():
            if id_or_key == record.id or file == self._file(id_or_key):
                file.unlink()
                return record
        raise UsageError(f"The tenant {tenant} has no such key: `noesis key list` shows their ids.")

    def _file(self, key: str) -> Place:
        return self._folder / f"{digest(key)}.json"


def _read(file: Place) -> KeyRecord:
    return KeyRecord(**json.loads(file.read_bytes()))
