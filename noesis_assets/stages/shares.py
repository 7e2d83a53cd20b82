"""A stage's paid work, in shares for several workers.

A share only fills the store's caches, with the code that its stage uses. The stage then runs as ever: it
finds those results, pays for whatever a share has left, and publishes.
"""

import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from noesis_assets.config.settings import EXTRACTIVE
from noesis_assets.config.source import Source
from noesis_assets.domain.errors import Overtaken
from noesis_assets.domain.results import StageResult
from noesis_assets.parsing.outline import FILE, FUNCTION
from noesis_assets.reading.formats import CONVERTED
from noesis_assets.resources.store.sql import rows_of
from noesis_assets.stages.documents import DocumentPlan
from noesis_assets.stages.embedder_choice import model_to_write
from noesis_assets.stages.embeddings import model_being_replaced, paged, rows_to_embed
from noesis_assets.stages.extraction import Extractor, File
from noesis_assets.stages.journal import Journal
from noesis_assets.stages.llm_calls import LlmCalls
from noesis_assets.stages.llm_choice import note_endpoint, writer_to_use
from noesis_assets.stages.model_calls import ModelCalls
from noesis_assets.stages.pipeline import lock_of
from noesis_assets.stages.summary_causes import entry_for
from noesis_assets.stages.summary_inputs import SummaryInputs
from noesis_assets.stages.summary_plan import SummaryPlan
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.nodes import Node
from noesis_assets.summaries.reads import ANALYSIS

_MOST_SHARES = 128  # each reads the keys of the whole source


class Share(NamedTuple):
    number: int
    of: int

    def holds(self, content: str) -> bool:
        """By content, so that two shares do not pay for the same thing."""
        return zlib.crc32(content.encode()) % self.of == self.number


class Round(NamedTuple):
    name: str
    batches: Callable[[Workspace, Source], float]  # how many the work that is due would fill
    compute: Callable[[Workspace, Source, Share, Journal], StageResult]

    def shares(self, workspace: Workspace, source: Source) -> list[Share]:
        """None for one batch or less, which the stage does sooner by itself."""
        count = min(math.ceil(self.batches(workspace, source)), _MOST_SHARES)
        return [Share(number, count) for number in range(count)] if count > 1 else []

    def run(self, workspace: Workspace, stage: str, source: Source, share: Share) -> StageResult:
        """The locks keep out a sync, `forget`, and a worker that was taken for dead but is still at it."""
        store = workspace.store
        with (
            store.stage_shared(source.name, lock_of(stage)),
            store.stage_lock(source.name, f"{self.name}.{share.number}"),
            Journal(store, source.name) as journal,
        ):
            return self.compute(workspace, source, share, journal)


def _files_to_convert(workspace: Workspace, source: Source) -> list[File]:
    stale = DocumentPlan(workspace, source, Extractor(workspace, source)).stale
    return [file for file in stale if file.format in CONVERTED]


def _conversion_batches(workspace: Workspace, source: Source) -> float:
    return len(_files_to_convert(workspace, source)) / workspace.settings.workers.files_per_batch


def _convert(workspace: Workspace, source: Source, share: Share, journal: Journal) -> StageResult:
    files = [file for file in _files_to_convert(workspace, source) if share.holds(file.content_hash)]
    result = StageResult()
    result.counts["files"] = sum(1 for _ in Extractor(workspace, source).extracts(files))
    return result


def _embedding_batches(name: str, workspace: Workspace, source: Source) -> float:
    table = getattr(workspace.store, name)
    switching = model_being_replaced(table, model_to_write(workspace)) is not None
    due = int(table.count(rows_to_embed(table, switching, rows_of(source.name))))
    return due / workspace.settings.workers.texts_per_batch


def _embed(name: str, workspace: Workspace, source: Source, share: Share, journal: Journal) -> StageResult:
    table, model, result = getattr(workspace.store, name), model_to_write(workspace), StageResult()
    switching = model_being_replaced(table, model) is not None
    keys = table.arrow([table.key, "text_hash"], rows_to_embed(table, switching, rows_of(source.name)))
    calls = ModelCalls(workspace, table, model, result)
    for page in paged(keys.filter(list(map(share.holds, keys["text_hash"].to_pylist())))):
        calls.vectors_for(page, lambda done: None)
        calls.account_to(journal, switching)
    return result


class _Level:
    """A share's summaries of one level. Those that stored replies cannot write are `due`."""

    def __init__(self, level: str, workspace: Workspace, source: Source, share: Share) -> None:
        self.writer = writer_to_use(workspace)
        self.due: list[Node] = []
        if self.writer == EXTRACTIVE:
            return
        self.plan = plan = SummaryPlan(workspace, SummaryInputs(workspace, source.name, self.writer))
        waves = plan.inputs.tree_waves() if level == FILE else plan.inputs.symbol_waves()
        nodes = [node for wave in waves for node in wave]
        own = [node for node in nodes if node.kind == level and share.holds(_gist_of(node))]
        read = {each.node_id for node in own for each in node.inputs}
        before = [node for node in nodes if node.node_id in read]  # paid for, but not published yet
        for _ in plan.changes([before, own], LlmCalls(workspace, self.writer)):
            pass
        self.due = [node for node in own if plan.rows[node.node_id]["stale"]]


def _gist_of(node: Node) -> str:
    """The same for two nodes that could have the same prompt."""
    return node.symbol["signature"] if node.symbol and node.kind != FILE else node.content


def _summary_batches(level: str, workspace: Workspace, source: Source) -> float:
    try:
        due = _Level(level, workspace, source, Share(0, 1)).due
    except Overtaken:  # the stage reports it
        return 0
    return len(due) / workspace.settings.workers.summaries_per_batch


def _summarize(
    level: str, workspace: Workspace, source: Source, share: Share, journal: Journal
) -> StageResult:
    result = StageResult()
    with suppress(Overtaken):
        found = _Level(level, workspace, source, share)
        if not found.due:
            return result
        note_endpoint(workspace, found.writer)
        for changes in found.plan.changes([found.due], LlmCalls(workspace, found.writer, result)):
            for entry in filter(None, (entry_for(change, {}) for change in changes)):
                journal.note(entry)
    return result


def _embedding(name: str, table: str) -> Round:
    return Round(name, partial(_embedding_batches, table), partial(_embed, table))


def _summarizing(name: str, level: str) -> Round:
    return Round(name, partial(_summary_batches, level), partial(_summarize, level))


# By stage, in order. Classes, namespaces and folders are few, and each waits for others.
ROUNDS = {
    "documents": [Round("convert", _conversion_batches, _convert)],
    "embeddings": [_embedding("embed_passages", "chunks")],
    "symbol_summaries": [_summarizing("analyze", ANALYSIS), _summarizing("summarize_functions", FUNCTION)],
    "file_summaries": [_summarizing("summarize_files", FILE)],
    "summary_embeddings": [_embedding("embed_summaries", "summaries")],
}
