"""The stages in order, and the one way to run one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.results import StageResult
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Table
from noesis_assets.stages import holdings
from noesis_assets.stages.chunks import reconcile_chunks
from noesis_assets.stages.documents import reconcile_documents
from noesis_assets.stages.embeddings import reconcile_embeddings, reconcile_summary_embeddings
from noesis_assets.stages.journal import Journal
from noesis_assets.stages.manifest import reconcile_manifest
from noesis_assets.stages.summaries import reconcile_file_summaries, reconcile_symbol_summaries
from noesis_assets.stages.symbols import reconcile_symbols
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.nodes import SYMBOL_LEVELS, TREE_LEVELS


class Stage(NamedTuple):
    reconcile: Callable[[Workspace, Source, SyncOptions, Journal], StageResult]
    version: Callable[[Workspace, str], str]
    upstream: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # those that it adds rows to


# In the order of running: nothing that a search needs first waits for an LLM.
STAGES = {
    "manifest": Stage(reconcile_manifest, holdings.listed, (), ("manifest",)),
    "documents": Stage(reconcile_documents, holdings.read, ("manifest",), ("documents",)),
    "chunks": Stage(reconcile_chunks, holdings.chunked, ("documents",), ("chunks",)),
    "embeddings": Stage(reconcile_embeddings, holdings.embedded, ("chunks",)),
    "symbols": Stage(reconcile_symbols, holdings.linked, ("documents",), ("symbols", "edges")),
    "symbol_summaries": Stage(
        reconcile_symbol_summaries,
        partial(holdings.summarized, SYMBOL_LEVELS),
        ("symbols",),
        ("analyses", "summaries"),
    ),
    "file_summaries": Stage(
        reconcile_file_summaries,
        partial(holdings.summarized, TREE_LEVELS),
        ("documents", "symbol_summaries"),
        ("summaries",),
    ),
    "summary_embeddings": Stage(
        reconcile_summary_embeddings, holdings.summaries_embedded, ("symbol_summaries", "file_summaries")
    ),
}


def run_stages(workspace: Workspace, source: Source, options: SyncOptions) -> dict[str, StageResult]:
    """What the assets do, with no Dagster run."""
    return {stage: run_stage(workspace, stage, source, options) for stage in STAGES}


def run_stage(
    workspace: Workspace, stage: str, source: Source, options: SyncOptions, shared: Journal | None = None
) -> StageResult:
    """Waits while another process works on this stage of this source.

    A `shared` journal is the caller's to flush, which saves a commit for each stage. That is for
    the watcher, which also needs no data version.
    """
    store = workspace.store
    if not source.is_folder:
        options = replace(options, paths=())
    noting = nullcontext(shared) if shared else Journal(store, source.name)
    with store.stage_lock(source.name, lock_of(stage)), noting as journal:
        for table in store.per_source:
            if options.rehash and table.name in STAGES[stage].tables:
                for column in unique_columns(store, table):
                    table.drop_repeats(column, equals("source", source.name))
        result = STAGES[stage].reconcile(workspace, source, options, journal)
        result.version = "" if shared else STAGES[stage].version(workspace, source.name)
    result.redone, journal.paths = journal.paths - {""}, set()
    return result


def unique_columns(store: Store, table: Table) -> list[str]:
    """The columns whose values no two rows of a source share."""
    if table in (store.summaries, store.analyses):
        return ["node_id"]
    return [table.key, "path"] if table is store.manifest else [table.key]


def lock_of(stage: str) -> str:
    """Stages that write the same rows, or read in several steps what the other writes, share one."""
    return {"symbols": "documents", "file_summaries": "symbol_summaries"}.get(stage, stage)


@contextmanager
def source_at_rest(store: Store, source: str) -> Iterator[None]:
    """Waits for the running stages of a source, and keeps others from starting."""
    with ExitStack() as locks:
        for name in dict.fromkeys(map(lock_of, STAGES)):
            locks.enter_context(store.stage_lock(source, name))
        yield
