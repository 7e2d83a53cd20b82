"""The documents stage: the text of every file in the manifest."""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.batching import batches
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.domain.states import State
from noesis_assets.parsing.extracts import NO_OUTLINE
from noesis_assets.resources.store.sql import rows_of
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.extraction import Extractor, File, NotNow
from noesis_assets.stages.journal import TEXT, Journal
from noesis_assets.stages.labels import NO_LABELS, Labels, label_rows, labels_of
from noesis_assets.stages.placements import COLUMNS, Placements, default_title
from noesis_assets.stages.workspace import Workspace

SETTLING_TIME = timedelta(minutes=10)

_HEAD = [
    *COLUMNS,
    "fingerprint",
    "problem",
    "content_hash",
    "text_hash",
    "outline_hash",
    *Labels._fields,
]


class DocumentPlan:
    """The manifest of a source beside its documents, without their text."""

    def __init__(
        self, workspace: Workspace, source: Source, extractor: Extractor, only: Collection[str] | None = None
    ) -> None:
        store, here = workspace.store, rows_of(source.name, only)
        self._extractor = extractor
        labelled = label_rows(store, only)
        self._labels = {doc_id: Labels.from_row(row) for doc_id, row in labelled.items()}
        self.placement = Placements(workspace, source, labelled).of
        manifest = store.manifest.arrow(File._fields, here)
        self.files = list(map(File, *(manifest[name].to_pylist() for name in File._fields), strict=True))
        self.rows = {row["doc_id"]: row for row in store.documents.rows(_HEAD, here)}
        self.orphans = self.rows.keys() - {file.doc_id for file in self.files}

    @property
    def stale(self) -> list[File]:
        return [file for file in self.files if not self._is_fresh(file)]

    def _is_fresh(self, file: File) -> bool:
        row = self.rows.get(file.doc_id)
        return (
            row is not None
            and row["fingerprint"] == self._extractor.fingerprint(file, bool(row["problem"]))
            and self.placement(file).items() <= row.items()
            and Labels.from_row(row) == self._labels.get(file.doc_id, NO_LABELS)
        )


def document_row(place: Row, file: File, extract: Extract, extractor: Extractor) -> Row:
    """The row that a clean build gives this file, without its labels."""
    content, kind = extract.to_row(), file.format
    return (
        place
        | content
        | (extract.outline or NO_OUTLINE)
        | {
            "title": extract.title or default_title(file.path),
            "content_hash": file.content_hash,
            "format": kind,
            "chars": len(extract.text),
            "state": State.FAILED if extract.problem and not extract.text else State.INGESTING,
            "fingerprint": extractor.fingerprint(file, bool(extract.problem)),
            "text_hash": digest(kind, extract.title, content["sections"], extract.text)
            if extract.text.strip()
            else "",
        }
    )


def lasting_problems(source: str, rows: Iterable[Row]) -> list[Problem]:
    return [Problem(source, row["path"], row["problem"], behind=False) for row in rows if row["problem"]]


def reconcile_documents(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    store = workspace.store
    extractor = Extractor(workspace, source, retry=options.rehash)
    plan = DocumentPlan(workspace, source, extractor, options.documents)
    stale = plan.stale
    if options.rehash:
        stale = list({*stale, *(file for file in plan.files if options.covers(file.path))})
    result = StageResult()
    result.counts.update(read=0, removed=len(plan.orphans))
    store.documents.delete_keys(plan.orphans)

    def rows_to_publish() -> Iterator[Row]:
        with workspace.progress("Reading", len(stale)) as advance:
            for file, outcome in extractor.extracts(stale):
                advance(1)
                old, place = plan.rows.get(file.doc_id), plan.placement(file)
                if isinstance(outcome, Extract) and not _may_be_half_written(store, file, outcome, old):
                    result.counts["read"] += 1
                    journal.note_part(file.doc_id, file.path, TEXT, *_cause(file, old, place, options))
                    yield document_row(place, file, outcome, extractor)
                    continue
                reason = outcome.reason if isinstance(outcome, NotNow) else _still_served(outcome)
                result.problems.append(Problem(source.name, file.path, reason))
                if old is None:
                    unread = {"state": State.PENDING, "fingerprint": ""}
                    yield document_row(place, file, Extract(), extractor) | unread
                elif not place.items() <= old.items():
                    yield next(store.documents.get([file.doc_id])) | place

    for rows in batches(rows_to_publish(), 5000, lambda row: row["chars"], 4e6, seconds=30):
        _publish(store, rows, plan)

    kept = [plan.rows[file.doc_id] for file in plan.files]
    result.problems += lasting_problems(source.name, kept)
    result.counts.update(documents=len(kept), failed=sum(bool(row["problem"]) for row in kept))
    return result


def _cause(file: File, old: Row | None, place: Row, options: SyncOptions) -> tuple[str, str | None]:
    if not old or not old["fingerprint"]:
        return "it had not been read", ""
    if (old["content_hash"], old["path"]) != (file.content_hash, file.path):
        return "its file changed", ""
    if not place.items() <= old.items():
        return "its mode or ids changed", None
    return "--rehash was given" if options.rehash else "a setting for reading changed", None


def _may_be_half_written(store: Store, file: File, extract: Extract, old: Row | None) -> bool:
    """Only matters where there is good content to keep serving."""
    if not (extract.damaged and old and old["text_hash"]):
        return False
    rows = store.manifest.get([file.doc_id], ["modified_at"])
    times = filter(None, (row["modified_at"] for row in rows))  # a commit has none, and is never half written
    return any(abs(datetime.now(UTC) - time) < SETTLING_TIME for time in times)


def _still_served(extract: Extract) -> str:
    return f"{extract.problem}; it may be half written, so its last good text is served for ten minutes"


def _publish(store: Store, rows: list[Row], plan: DocumentPlan) -> None:
    ids = [row["doc_id"] for row in rows]
    with store.writing():
        labels = labels_of(store, ids)
        for row in rows:
            row |= labels.get(row["doc_id"], NO_LABELS)._asdict()
        store.documents.append(rows) if plan.rows.keys().isdisjoint(ids) else store.documents.upsert(rows)
    plan.rows |= {row["doc_id"]: {name: row[name] for name in _HEAD} for row in rows}
