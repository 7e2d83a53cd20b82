"""Where a tenant's store keeps what. Imports nothing heavy, so that an idle sync can look at it."""

import os
from dataclasses import dataclass
from pathlib import Path

from noesis_assets.domain.hashing import digest_set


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
    def locks(self) -> Path:
        return self.root / "locks"

    @property
    def ledger(self) -> Path:
        """Shared by all tenants, none of whose names starts with a dot."""
        return self.root.with_name(".ledger")

    @property
    def format_file(self) -> Path:
        return self.root / "format"

    @property
    def sweep_mark(self) -> Path:
        """Touched whenever unused results have been looked for."""
        return self.root / "swept"

    def exists(self) -> bool:
        return self.format_file.exists() or self.public.exists()

    def revision(self) -> str:
        """A fingerprint that changes with every commit to any table, whoever makes it."""
        marks = [self.format_file.read_text()] if self.format_file.exists() else []
        for versions in self.root.glob("*/*.lance/_versions"):
            marks.append(f"{versions} {versions.stat().st_mtime_ns} {sorted(os.listdir(versions))}")
        return digest_set(marks)

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.root.rglob("*") if file.is_file())
