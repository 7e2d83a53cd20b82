"""Compaction, index refresh and version clean-up: by themselves when they pay, or all at once for `gc`."""

from collections import Counter
from dataclasses import dataclass

from noesis_assets.resources.store.search_table import SearchTable
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Table
from noesis_assets.resources.store.tended import GRACE, LARGE
from noesis_assets.stages.workspace import Workspace
from noesis_assets.upkeep.expiry import expire
from noesis_assets.upkeep.schedule import sweep_is_due

# Set so that upkeep follows one edit in some dozens, after that edit is searchable.
_FRAGMENTS = 64
_OLD_VERSIONS = 128
# Each row outside the indexes slows a search a little, and refreshing them takes longer the larger they are.
_UNINDEXED_ROWS, _UNINDEXED_SHARE = 300, 0.0015


@dataclass(frozen=True)
class Collected:
    bytes_before: int
    bytes_after: int
    expired: Counter[str]


def tidy_if_due(workspace: Workspace) -> None:
    """Leaves every version that a running search may be reading."""
    store = workspace.store
    daily = sweep_is_due(workspace.layout)
    if daily:
        expire(workspace)
        for searched in store.searched:
            searched.drop_spare_columns()
    for searched in store.searched:  # left by an earlier run's refresh, so that no edit waits for both
        if searched.vector_index_is_in_pieces():
            searched.build_vector_index()
    for table in store.tables:
        if _is_untidy(table, daily):
            table.compact()
        table.keep_indexed()
    for searched in store.searched:
        if searched.vector_index_is_due():
            searched.build_vector_index()
        if searched.count() >= LARGE:
            searched.gather()


def collect_garbage(workspace: Workspace) -> Collected:
    before = workspace.layout.size()
    expired = expire(workspace)
    scrub(workspace.store)
    return Collected(before, workspace.layout.size(), expired)


def scrub(store: Store) -> None:
    for table in store.tables:
        table.scrub()


def _is_untidy(table: Table, daily: bool) -> bool:
    if isinstance(table, SearchTable):
        most = max(_UNINDEXED_ROWS, _UNINDEXED_SHARE * (rows := table.count()))
        if (table.unindexed() or 0) > min(most, rows // 2) or table.unindexed_vectors() > most:
            return True
    if table.versions(older_than=GRACE) > (1 if daily else _OLD_VERSIONS):
        return True
    return table.versions() > _FRAGMENTS and table.small_fragments() > _FRAGMENTS
