"""The stages in order, and the one way to run one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.results import StageResult
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Table
from noesis_assets.stages.chunks import reconcile_chunks
from noesis_assets.stages.documents import reconcile_documents
from noesis_assets.stages.embeddings import reconcile_embeddings
from noesis_assets.stages.manifest import reconcile_manifest
from noesis_assets.stages.workspace import Workspace

STAGES = {
    "manifest": reconcile_manifest,
    "documents": reconcile_documents,
    "chunks": reconcile_chunks,
    "embeddings": reconcile_embeddings,
}


def run_stage(workspace: Workspace, stage: str, source: Source, options: SyncOptions) -> StageResult:
    """Waits while another process works on this stage of this source."""
    store = workspace.store
    with store.stage_lock(source.name, stage):
        for table in store.public:
            if options.rehash and table.name == stage:
                for column in unique_columns(store, table):
                    table.drop_repeats(column, equals("source", source.name))
        return STAGES[stage](workspace, source, options)


def unique_columns(store: Store, table: Table) -> list[str]:
    """The columns whose values no two rows of a source share."""
    return [table.key, "path"] if table is store.manifest else [table.key]


@contextmanager
def source_at_rest(store: Store, source: str) -> Iterator[None]:
    """Waits for the running stages of a source, and keeps others from starting."""
    with ExitStack() as locks:
        for stage in STAGES:
            locks.enter_context(store.stage_lock(source, stage))
        yield
