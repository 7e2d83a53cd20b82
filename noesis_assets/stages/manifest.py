"""The manifest stage: which files a source holds, and which document each one is."""

import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.tree import Listing
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.results import Part, StageResult
from noesis_assets.resources.store.sql import one_of
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.changes import Changes, interpret
from noesis_assets.stages.commits import moving_to_commit
from noesis_assets.stages.departed import see_off
from noesis_assets.stages.forgotten import Forgotten
from noesis_assets.stages.journal import Entry, Journal
from noesis_assets.stages.survey import Survey, survey_source
from noesis_assets.stages.workspace import Workspace

_EPOCH = datetime.fromtimestamp(0, UTC)


def reconcile_manifest(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    """All changes land in one commit, so a crash never leaves a move half done."""
    store = workspace.store
    if (
        source.name
        in workspace.sources.keys() - workspace.home.settings().sources_of(workspace.tenant).keys()
    ):
        raise UsageError(f"The source {source.name} has been removed meanwhile.")
    survey = survey_source(workspace, source, options)
    forgotten = Forgotten(store, source.name)
    changes = interpret(workspace, survey, options, forgotten)

    ids = {path: row["doc_id"] for path, row in survey.rows.items()}
    present = set(ids.values())
    ids |= {path: known.doc_id for path, known in changes.matches.items()}
    ids |= {path: uuid.uuid4().hex for path in changes.new}
    rows = [_row(survey, path, ids[path]) for path in survey.hashes if path not in changes.forgotten]
    leaving = [known.doc_id for known in changes.leaving]
    see_off(store, source.name, changes.leaving)
    store.forgotten.append(forgotten.unrecorded(changes.forgotten))
    with moving_to_commit(store, survey, is_whole=not changes.problems):
        store.manifest.upsert(rows, replacing=one_of("doc_id", leaving) if leaving else None)
    store.departed.delete_keys({known.doc_id for known in changes.matches.values()} - present)

    final = {row["doc_id"]: row for row in (*survey.rows.values(), *rows)}
    for doc_id in leaving:
        del final[doc_id]
    result = _report(survey, changes, present)
    commit = f" as of commit {survey.listing.commit[:12]}" if survey.listing.commit else ""
    for doc_id, path, cause in _causes(changes, ids, present):
        result.changes.append((path, cause))
        journal.note(Entry(doc_id, "file", doc_id, path, cause + commit))
    result.counts["files"] = len(final)
    result.basis = basis_of(workspace, source, survey.listing)
    result.added_ids = set(ids.values()) - present
    if options.watched:
        result.part = Part(frozenset([*leaving, *final]), frozenset([*survey.rows, *survey.hashes]))
    return result


def basis_of(workspace: Workspace, source: Source, listing: Listing) -> str:
    return digest(source.location, source.settings, listing.build_signature, workspace.layout.epoch())


def _row(survey: Survey, path: str, doc_id: str) -> Row:
    stat = survey.listing.files[path]
    return {
        "doc_id": doc_id,
        "source": survey.source.name,
        "path": path,
        "content_hash": survey.hashes[path],
        "signature": stat.signature,
        "media_type": stat.media_type,
        "size": stat.size,
        "modified_at": None
        if stat.mtime_ns is None
        else _EPOCH + timedelta(microseconds=stat.mtime_ns // 1000),
    }


def _causes(changes: Changes, ids: dict[str, str], present: set[str]) -> Iterator[tuple[str, str, str]]:
    yield from ((ids[path], path, "added") for path in changes.new)
    yield from ((known.doc_id, known.path, "removed") for known in changes.leaving)
    for path, known in changes.matches.items():
        cause = "modified" if known.path == path else f"moved from {known.path}"
        yield known.doc_id, path, cause if known.doc_id in present else "added again"


def _report(survey: Survey, changes: Changes, present: set[str]) -> StageResult:
    listing = survey.listing
    stayed = {path: known for path, known in changes.matches.items() if known.doc_id in present}
    moved = sum(known.path != path for path, known in stayed.items())
    result = StageResult(problems=survey.problems + changes.problems, listing=listing.fingerprint)
    result.left_out = listing.left_out + Counter(forgotten=len(changes.forgotten))
    result.counts.update(
        added=len(changes.new) + len(changes.matches) - len(stayed),
        modified=len(stayed) - moved,
        moved=moved,
        removed=len(changes.leaving),
        unchanged=len(listing.files) - len(survey.changed),
    )
    return result
