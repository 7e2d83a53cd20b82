"""How a listing differs from the manifest, by file stats alone. So a move counts as added and removed."""

from collections import Counter
from dataclasses import dataclass

from noesis_assets.config.source import Source, is_within
from noesis_assets.discovery.tree import Listing
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.commits import indexed_commits
from noesis_assets.stages.forgotten import Forgotten
from noesis_assets.stages.holdings import listed
from noesis_assets.stages.workspace import Workspace


@dataclass(frozen=True)
class Drift:
    counts: Counter[str]
    commits: str = ""  # a range, if a git source has moved
    manifest_version: str = ""

    @property
    def description(self) -> str:
        """Empty if there is no difference."""
        return ", ".join(filter(None, [*(f"{n} {name}" for name, n in self.counts.items()), self.commits]))


def drift_of(workspace: Workspace, source: Source, listing: Listing) -> Drift:
    if not workspace.layout.exists():
        return Drift(+Counter(added=len(listing.files)))
    store, files = workspace.store, listing.files
    rows = store.manifest.rows(["path", "signature"], equals("source", source.name))
    signatures = {row["path"]: row["signature"] for row in rows}
    counts = Counter(
        added=len(files.keys() - signatures.keys() - Forgotten(store, source.name).paths),
        modified=sum(path in files and files[path].signature != old for path, old in signatures.items()),
        removed=sum(not is_within(path, listing.unreadable) for path in signatures.keys() - files.keys()),
        unreadable=len(listing.unreadable) + listing.root_missing,
    )
    old, new = indexed_commits(store).get(source.name, ""), listing.commit
    return Drift(
        +counts, f"{old[:12]}..{new[:12]}" if new and old != new else "", listed(workspace, source.name)
    )
