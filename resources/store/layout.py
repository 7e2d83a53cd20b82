"""Where a tenant's store keeps what. Imports nothing heavy, so that an idle sync can look at it."""

import os
from dataclasses import dataclass
from pathlib import Path

from noesis_assets.domain.hashing import digest, digest_set


@dataclass(frozen=True)
class StoreLayout:
    root: Path

    @property
    def public(self) -> Path:
        """The LanceDB database for users: current content only."""
        return self.root / "index"

    @property
    def private(self) -> Path:
        """The LanceDB database of paid results, tags and departed documents."""
        return self.root / "private"

    @property
    def web(self) -> Path:
        """The bytes of approved pages, and what waits for review."""
        return self.root / "web"

    @property
    def locks(self) -> Path:
        return self.root / "locks"

    @property
    def ledger(self) -> Path:
        """Shared by all tenants, none of whose names starts with a dot."""
        return self.root.with_name(".ledger")

    @property
    def keys(self) -> Path:
        """Shared too, since a key decides the tenant."""
        return self.root.with_name(".keys")

    @property
    def format_file(self) -> Path:
        return self.root / "format"

    @property
    def sweep_mark(self) -> Path:
        """Touched whenever unused results have been looked for."""
        return self.root / "swept"

    def tenants(self) -> list[str]:
        """All that have a store beside this one, also those with no source."""
        return sorted(file.parent.name for file in self.root.parent.glob(f"*/{self.format_file.name}"))

    def exists(self) -> bool:
        return self.format_file.exists() or self.public.exists()

    def revision(self) -> str:
        """A fingerprint that changes with every commit to any table, whoever makes it."""
        tables = (
            f"{database}/{name}/_versions"
            for database in (self.public, self.private)
            if database.exists()
            for name in os.listdir(database)
        )
        return digest_set([_mark(self.format_file), *map(version_mark, tables)])

    def epoch(self) -> str:
        """Changes when the store is new or restored, and when a document is forgotten or let back in."""
        return digest(_mark(self.format_file), version_mark(f"{self.private}/forgotten.lance/_versions"))

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.root.rglob("*") if file.is_file())


def version_mark(versions: str) -> str:
    """LanceDB replaces the hint after each commit, which covers two commits within a tick of the clock."""
    try:
        with open(f"{versions}/latest_version_hint.json", "rb") as hint:
            return f"{_mark(versions)} {hint.read()!r}"
    except OSError:
        return _mark(versions)


def _mark(path: str | Path) -> str:
    try:
        return f"{path} {os.stat(path).st_ctime_ns}"
    except FileNotFoundError, NotADirectoryError:
        return ""
