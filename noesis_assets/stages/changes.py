"""What a survey's differences mean: which documents were added, edited, moved and removed."""

from contextlib import suppress
from dataclasses import dataclass, field

from noesis_assets.config.source import SyncOptions
from noesis_assets.discovery.tree import FileStat
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.results import Problem
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.departed import departed_from, sketches_of
from noesis_assets.stages.extraction import Extractor, File
from noesis_assets.stages.forgotten import Forgotten
from noesis_assets.stages.identity import ANONYMOUS, Known, Matcher
from noesis_assets.stages.labels import labels_of
from noesis_assets.stages.likeness import sketch
from noesis_assets.stages.survey import Survey
from noesis_assets.stages.workspace import Workspace

_MANY_REMOVALS = 20


@dataclass
class Changes:
    matches: dict[str, Known] = field(default_factory=dict)  # by the path that the document has now
    new: list[str] = field(default_factory=list)
    leaving: list[Known] = field(default_factory=list)
    forgotten: dict[str, Row] = field(default_factory=dict)  # by path
    problems: list[Problem] = field(default_factory=list)


def interpret(workspace: Workspace, survey: Survey, options: SyncOptions, forgotten: Forgotten) -> Changes:
    source, rows = survey.source, survey.rows
    changed = survey.changed
    changes = Changes(
        forgotten=forgotten.among({path: changed[path] for path in changed.keys() & forgotten.paths})
    )
    files = {path: content_hash for path, content_hash in changed.items() if path not in changes.forgotten}
    vacated = [*survey.gone, *(path for path in changed if path in rows)]
    outside = _left_from_outside(survey, options, files) if options.paths else []
    displaced = [
        Known(rows[path]["doc_id"], path, rows[path]["content_hash"]) for path in (*vacated, *outside)
    ]
    present = {row["doc_id"] for row in rows.values()}
    drafts = _drafts(workspace, survey, options, displaced)
    matcher = Matcher(files, [known for known in displaced if known not in drafts])
    if matcher.files:
        matcher.by_return(departed_from(workspace.store, source.name))
    changes.forgotten |= forgotten.among(matcher.files)
    unmatched = sorted(matcher.files.keys() - changes.forgotten.keys())
    if unmatched and matcher.free:
        old = sketches_of(workspace.store, [known.doc_id for known in matcher.free])
        matcher.by_likeness(_sketches(workspace, survey, unmatched), old)
    changes.matches = matcher.matches
    changes.new = [path for path in unmatched if path not in matcher.matches]
    changes.leaving = [
        known for known in (*matcher.free, *drafts) if known.doc_id in present and options.covers(known.path)
    ]
    if not options.allow_removals:
        _hold_if_source_is_away(survey, changes)
    return changes


def _drafts(
    workspace: Workspace, survey: Survey, options: SyncOptions, displaced: list[Known]
) -> list[Known]:
    """New files that were moved over an older document. That is a save, so the older one keeps its id."""
    young = [k for k in displaced if k.doc_id in options.newborn and k.path not in survey.listing.files]
    if not young:
        return []
    rows, labelled = survey.rows, labels_of(workspace.store, options.newborn)
    saved = {
        h
        for path, h in survey.changed.items()
        if path in rows and rows[path]["doc_id"] not in options.newborn
    }
    return [known for known in young if known.content_hash in saved and known.doc_id not in labelled]


def _left_from_outside(survey: Survey, options: SyncOptions, files: dict[str, str]) -> list[str]:
    """The paths outside the part being synced from which one of its `files` may have come."""
    tree, hashes = survey.tree, set(files.values()) - ANONYMOUS
    has_new_paths = not files.keys() <= survey.rows.keys()

    def has_left(path: str, content_hash: str) -> bool:
        if content_hash in hashes:
            with suppress(OSError):
                return tree.hash(path, FileStat(0, ""), {})[0] != content_hash
        return (has_new_paths or content_hash in hashes) and tree.has_vanished(path)

    return [
        path
        for path, row in survey.rows.items()
        if not options.covers(path) and has_left(path, row["content_hash"])
    ]


def _sketches(workspace: Workspace, survey: Survey, paths: list[str]) -> dict[str, bytes]:
    stats = survey.listing.files
    files = [
        File("", p, survey.hashes[p], stats[p].size, stats[p].signature, stats[p].media_type) for p in paths
    ]
    extracts = Extractor(workspace, survey.source).extracts(files, parse=False)
    return {file.path: sketch(extract.text) for file, extract in extracts if isinstance(extract, Extract)}


def _hold_if_source_is_away(survey: Survey, changes: Changes) -> None:
    """An unmounted drive looks just like a folder whose files were all deleted."""
    source, has_vanished = survey.source, survey.tree.has_vanished
    vanished = {known for known in changes.leaving if has_vanished(known.path)}
    if survey.listing.root_missing and survey.rows:
        sign = f"{source.location} is missing"
    elif source.settings.git and changes.leaving and not survey.listing.commit:
        sign, vanished = f"{source.location} suddenly has no commits", set(changes.leaving)
    elif vanished and not survey.listing.files and sum(map(has_vanished, survey.rows)) == survey.indexed():
        sign = f"{source.location} is suddenly empty"
    elif len(vanished) > _MANY_REMOVALS and len(vanished) > survey.indexed() / 2:
        sign = f"{len(vanished)} of {survey.indexed()} files vanished at once"
    else:
        return
    changes.leaving = [known for known in changes.leaving if known not in vanished]
    cure = f"if that is meant, confirm with `noesis sync {source.name} --allow-removals`"
    changes.problems.append(Problem(source.name, "", f"{sign}, so nothing was removed; {cure}"))
