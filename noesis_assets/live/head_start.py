"""Publishing a small edit's chunks, vectors included, in one commit and before the stages run.

The stages take five commits to get there. They follow at once, and find these chunks current. If they never
do, the chunks' fingerprint does not match their document's, and any sync mends that.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from noesis_assets.config.settings import LOCAL_PREFIX
from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.folder import FolderTree
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.results import StageResult
from noesis_assets.domain.states import Mode
from noesis_assets.reading.formats import CONVERTED, format_of, refusal
from noesis_assets.resources.store.search_table import Vector
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.chunks import TEXT_CHANGED, chunks_of
from noesis_assets.stages.documents import document_row
from noesis_assets.stages.embedder_choice import model_to_write
from noesis_assets.stages.extraction import Extractor, File
from noesis_assets.stages.forgotten import Forgotten
from noesis_assets.stages.journal import PASSAGES, TEXT, Journal
from noesis_assets.stages.model_calls import ModelCalls
from noesis_assets.stages.placements import Placements
from noesis_assets.stages.workspace import Workspace

_MOST_BYTES = 1_000_000
_MOST_PASSAGES = 8  # that come, and that go: a file that is half written loses more


@contextmanager
def head_start(
    workspace: Workspace, source: Source, paths: tuple[str, ...], journal: Journal
) -> Iterator[dict[str, StageResult]]:
    """Yields the work that it did, by stage. Run the stages inside, where no other can undo it."""
    results: dict[str, StageResult] = {}
    # Keyword search must not wait for a request to a provider.
    is_quick = (workspace.chosen_model or LOCAL_PREFIX).startswith(LOCAL_PREFIX)
    with ExitStack() as locks:
        if paths and is_quick and source.settings.mode is Mode.RAG:
            with suppress(OSError):  # the stages wait, and report
                for stage in ("manifest", "documents", "chunks"):
                    locks.enter_context(workspace.store.stage_lock(source.name, stage, wait=False))
                results = _publish(workspace, source, paths, journal, locks)
        if not results:
            locks.close()
        yield results


def _publish(
    workspace: Workspace, source: Source, paths: tuple[str, ...], journal: Journal, afterwards: ExitStack
) -> dict[str, StageResult]:
    store, tree, part = workspace.store, FolderTree(source), SyncOptions(paths)
    files = tree.list(part).files  # without an editor's temporary ones
    if len(files) != 1:
        return {}
    ((path, stat),) = files.items()
    if (
        format_of(path) in CONVERTED
        or stat.size > _MOST_BYTES
        or refusal(format_of(path), stat.size, workspace.settings.limits)
    ):
        return {}
    recorded = store.chunks.model()
    here = f"{equals('source', source.name)} AND {equals('path', path)}"
    doc_ids = list(store.manifest.values("doc_id", here))
    stored = store.chunks.arrow(["text_hash", "vector"], one_of("doc_id", doc_ids))
    if (
        len(doc_ids) != 1
        or not len(stored)
        or stored["vector"].null_count
        or not recorded
        or recorded.name != model_to_write(workspace)
    ):
        return {}
    file = File(doc_ids[0], path, tree.glance(path), stat.size, stat.signature)
    rows = _chunks(workspace, source, file)
    floats = stored["vector"].combine_chunks().flatten().to_numpy().reshape(len(stored), -1)
    vectors = dict(zip(stored["text_hash"].to_pylist(), floats, strict=True))
    new = [row for row in rows if row["text_hash"] not in vectors]
    lost = vectors.keys() - {row["text_hash"] for row in rows}
    if not 0 < len(new) <= _MOST_PASSAGES or len(lost) > min(_MOST_PASSAGES, len(new) + 1):
        return {}
    embedded = StageResult(redone={path})
    calls = ModelCalls(workspace, store.chunks, recorded.name, embedded)
    unsaved: list[tuple[Row, Vector]] = []  # they cost nothing, so they can wait until they are published
    vectors |= calls.vectors_for(new, lambda done: None, unsaved)
    afterwards.callback(calls.account_to, journal, False)  # `why` wants a cause before its effects
    results = {"embeddings": embedded}
    with store.writing():
        is_whole = all(row["text_hash"] in vectors for row in new)
        if is_whole and store.chunks.model() == recorded and tree.list(part).files == files:
            store.chunks.replace(
                equals("doc_id", file.doc_id), rows, [vectors[row["text_hash"]] for row in rows]
            )
            afterwards.callback(journal.note_part, file.doc_id, path, PASSAGES, TEXT_CHANGED, TEXT)
            results["chunks"] = StageResult(
                counts=Counter(documents_chunked=1, written=len(rows)), redone={path}
            )
        store.vectors.save(recorded.name, unsaved)
    return results


def _chunks(workspace: Workspace, source: Source, file: File) -> list[Row]:
    if Forgotten(workspace.store, source.name).among({file.path: file.content_hash}):
        return []
    extractor = Extractor(workspace, source)
    ((_, extract),) = extractor.extracts([file])
    if not isinstance(extract, Extract) or extract.problem:
        return []
    place = Placements(workspace, source, labelled={}).of(file)  # its vectors show that it is not archived
    return list(chunks_of(document_row(place, file, extract, extractor), workspace.settings))
