"""Where a tenant's store keeps what. Imports nothing heavy, so that an idle sync can look at it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from noesis_assets.domain.hashing import digest, digest_set
from noesis_assets.resources.store.places import Place, entries, files_below, mark, version_mark


@dataclass(frozen=True)
class StoreLayout:
    root: Place
    lock_server: str | None = field(default=None, repr=False)

    @property
    def is_local(self) -> bool:
        return isinstance(self.root, Path)

    @property
    def public(self) -> Place:
        """The LanceDB database for users: current content only."""
        return self.root / "index"

    @property
    def private(self) -> Place:
        """The LanceDB database of paid results, tags and departed documents."""
        return self.root / "private"

    @property
    def web(self) -> Place:
        """The bytes of approved pages, and what waits for review."""
        return self.root / "web"

    @property
    def locks(self) -> Path:
        """For a bucket, a folder that all of this user's homes share."""
        if isinstance(self.root, Path):
            return self.root / "locks"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return cache / "noesis/locks" / digest(self.root.parent) / self.root.name

    @property
    def ledger(self) -> StoreLayout:
        """Shared by all tenants, none of whose names starts with a dot."""
        return StoreLayout(self.root.parent / ".ledger", self.lock_server)

    @property
    def keys(self) -> Place:
        """Shared too, since a key decides the tenant."""
        return self.root.parent / ".keys"

    @property
    def format_file(self) -> Place:
        return self.root / "format"

    @property
    def sweep_mark(self) -> Place:
        """Written whenever unused results have been looked for."""
        return self.root / "swept"

    def tenants(self) -> list[str]:
        """All that have a store beside this one, also those with no source."""
        return [found.name for found in entries(self.root.parent) if mark(found / self.format_file.name)]

    def exists(self) -> bool:
        return bool(mark(self.format_file)) or self.public.exists()

    def revision(self) -> str | None:
        """Changes with every commit to any table, whoever makes it. A bucket would need a request a table."""
        if not self.is_local:
            return None
        tables = (table for database in (self.public, self.private) for table in entries(database))
        return digest_set([mark(self.format_file), *map(version_mark, tables)])

    def epoch(self) -> str:
        """Changes when the store is new or restored, and when a document is forgotten or let back in."""
        return digest(mark(self.format_file), version_mark(self.private / "forgotten.lance"))

    def size(self) -> int:
        return sum(file.stat().st_size for file in files_below(self.root))
