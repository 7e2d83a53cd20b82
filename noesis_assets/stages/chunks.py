"""The chunks stage: the passages of every document, searchable by keyword as soon as they are written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from noesis_assets.chunking.passages import passages, squeeze
from noesis_assets.chunking.terms import Terms
from noesis_assets.config.settings import Settings
from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.batching import batches
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.results import StageResult
from noesis_assets.reading.formats import LINE_BASED
from noesis_assets.resources.store.sql import one_of, rows_of
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.journal import PASSAGES, TEXT, Journal
from noesis_assets.stages.versions import chunker_version
from noesis_assets.stages.workspace import Workspace

TEXT_CHANGED = "its text, path or mode changed"
_HEAD = ["doc_id", "source", "path", "mode", "text_hash", "chars"]
_CONTENT = [*_HEAD, "text", "title", "sections", "problem", "format"]


def content_mark(document: Row) -> str:
    """How the fingerprint of a chunk of this document ends."""
    return digest(document["text_hash"], document["mode"], document["path"])


def _fingerprint(document: Row, settings: Settings) -> str:
    return f"{chunker_version(settings)}:{content_mark(document)}"


def chunks_of(document: Row, settings: Settings) -> Iterator[Row]:
    doc_id, mode = document["doc_id"], document["mode"]
    shared = {name: document[name] for name in ("doc_id", "source", "path", "mode")}
    shared["fingerprint"] = _fingerprint(document, settings)
    terms = Terms(document["path"], document["title"])
    repeats: Counter[str] = Counter()
    is_prose = document["format"] not in LINE_BASED
    for passage in passages(Extract.from_row(document), settings.chunking.max_chars, is_prose):
        text_hash = digest(squeeze(passage.text))
        repeats[text_hash] += 1
        # An unchanged passage keeps its id, and with it its vector.
        chunk_id = digest(doc_id, mode, text_hash, repeats[text_hash])
        searched = terms.of(passage.text, passage.heading)
        yield {"chunk_id": chunk_id, "text_hash": text_hash, "terms": searched, **shared, **passage._asdict()}


class ChunkPlan:
    """The documents of a source beside the fingerprints of their chunks."""

    def __init__(self, workspace: Workspace, source: str, only: Collection[str] | None = None) -> None:
        self._workspace = workspace
        store, here = workspace.store, rows_of(source, only)
        self.documents = {row["doc_id"]: row for row in store.documents.rows(_HEAD, here)}
        self.wanted = {
            doc_id: _fingerprint(row, workspace.settings)
            for doc_id, row in self.documents.items()
            if row["text_hash"]
        }
        self.stored: dict[str, list[str]] = defaultdict(list)
        pairs = store.chunks.arrow(["doc_id", "fingerprint"], here).group_by(["doc_id", "fingerprint"])
        for row in pairs.aggregate([]).to_pylist():
            self.stored[row["doc_id"]].append(row["fingerprint"])
        self.orphans = self.stored.keys() - self.wanted.keys()
        self.stale = [doc_id for doc_id, wanted in self.wanted.items() if self.stored.get(doc_id) != [wanted]]

    def build(self, doc_ids: list[str]) -> Iterator[tuple[list[str], list[Row]]]:
        """Batches of documents, each with the chunks that a clean build gives them."""
        for part in batches(doc_ids, 4000, lambda doc_id: self.documents[doc_id]["chars"] or 0, 1.5e6):
            documents = {row["doc_id"]: row for row in self._workspace.store.documents.get(part, _CONTENT)}
            settings = self._workspace.settings
            yield part, [chunk for document in documents.values() for chunk in chunks_of(document, settings)]

    def cause(self, doc_id: str) -> tuple[str, str | None]:
        stored = self.stored.get(doc_id, [""])[0]
        if stored.endswith(content_mark(self.documents[doc_id])):
            return "--rehash was given" if stored == self.wanted[doc_id] else "the chunk size changed", None
        return TEXT_CHANGED if stored else "it had none", TEXT


def reconcile_chunks(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    """A document's chunks are replaced in one commit."""
    chunks, here = workspace.store.chunks, rows_of(source.name, options.documents)
    plan = ChunkPlan(workspace, source.name, options.documents)
    stale = list(plan.wanted) if options.rehash else plan.stale
    result = StageResult()
    result.counts.update(documents_chunked=len(stale), documents_cleared=len(plan.orphans), written=0)
    if plan.orphans:
        chunks.delete(f"{here} AND {one_of('doc_id', plan.orphans)}")
    with workspace.progress("Chunking", len(stale)) as advance:
        for doc_ids, rows in plan.build(stale):
            if plan.stored.keys().isdisjoint(doc_ids):
                chunks.append(rows)
            else:
                chunks.replace(one_of("doc_id", doc_ids), rows)
            result.counts["written"] += len(rows)
            for doc_id in doc_ids:
                journal.note_part(doc_id, plan.documents[doc_id]["path"], PASSAGES, *plan.cause(doc_id))
            advance(len(doc_ids))
    if options.documents is None:
        chunks.keep_indexed()
        result.counts["chunks"] = chunks.count(here)
    return result
