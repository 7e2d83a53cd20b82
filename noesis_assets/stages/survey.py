"""How a source differs from its manifest. Reads files, writes nothing."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from noesis_assets.config.source import Source, SyncOptions, is_within
from noesis_assets.discovery.folder import Changing
from noesis_assets.discovery.tree import FileStat, Listing, Tree, why_unreadable
from noesis_assets.domain.batching import each
from noesis_assets.domain.results import Problem
from noesis_assets.reading.formats import format_of, refusal
from noesis_assets.resources.store.sql import all_of, equals, one_of, under
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.identity import ANONYMOUS
from noesis_assets.stages.workspace import Workspace

_SAVE_SECONDS = 0.1  # some editors move the old file away before they write the new one
_WATCHED = 100
_COLUMNS = ["doc_id", "path", "content_hash", "signature"]


@dataclass
class Survey:
    source: Source
    tree: Tree
    listing: Listing
    rows: dict[str, Row]  # the manifest, by path; for watched paths, only the rows that they can bear on
    indexed: Callable[[], int]  # counts all of the source's rows
    hashes: dict[str, str] = field(default_factory=dict)  # of the files whose stat no longer matches
    gone: list[str] = field(default_factory=list)  # deleted, moved away or newly left out

    @property
    def changed(self) -> dict[str, str]:
        """The paths that are new or hold other bytes, with their hashes."""
        return {
            path: content_hash
            for path, content_hash in self.hashes.items()
            if path not in self.rows or self.rows[path]["content_hash"] != content_hash
        }

    @property
    def problems(self) -> list[Problem]:
        name, root = self.source.name, self.source.location
        never_seen = self.listing.root_missing and not self.rows
        return [
            *([Problem(name, "", f"{root} is missing")] if never_seen else []),
            *(
                Problem(name, path, why if path else f"{root} {why}")
                for path, why in self.listing.unreadable.items()
            ),
            *(Problem(name, path, why, behind=False) for path, why in self.listing.unusable.items()),
        ]


def survey_source(workspace: Workspace, source: Source, options: SyncOptions) -> Survey:
    manifest, here = workspace.store.manifest, equals("source", source.name)

    def rows_where(condition: str | None) -> dict[str, Row]:
        return {row["path"]: row for row in manifest.rows(_COLUMNS, all_of(here, condition))}

    tree = workspace.tree(source)
    listing = tree.list(options)
    is_part = options.watched and options.paths
    rows = rows_where(under(options.paths) if is_part else None)
    survey = Survey(source, tree, listing, rows, partial(manifest.count, here))
    if source.is_folder and _unlisted(survey, options):
        _look_again(survey, options)
    _hash_changed(workspace, survey, options)
    if is_part and (hashes := set(survey.changed.values()) - ANONYMOUS):
        survey.rows |= rows_where(one_of("content_hash", hashes))
    survey.gone = _unlisted(survey, options)
    return survey


def _unlisted(survey: Survey, options: SyncOptions) -> list[str]:
    listing = survey.listing
    return [
        path
        for path in survey.rows
        if path not in listing.files and options.covers(path) and not is_within(path, listing.unreadable)
    ]


def _look_again(survey: Survey, options: SyncOptions) -> None:
    """A file counts as gone only if two listings miss it, and it did not show up between them."""
    seen = set(survey.listing.files)
    watched = [path for path in _unlisted(survey, options)[:_WATCHED] if survey.tree.has_vanished(path)]
    for _ in range(10):
        time.sleep(_SAVE_SECONDS / 10)
        seen.update(path for path in watched if not survey.tree.has_vanished(path))
    survey.listing = survey.tree.list(options)
    for path in seen.intersection(_unlisted(survey, options)):
        survey.listing.unreadable[path] = why_unreadable(Changing())


def _hash_changed(workspace: Workspace, survey: Survey, options: SyncOptions) -> None:
    """A file that is refused unread gets an empty hash."""
    files = survey.listing.files
    to_hash = []
    for path, stat in files.items():
        row = survey.rows.get(path)
        trusted = row["content_hash"] if row and row["signature"] == stat.signature else None
        if refusal(format_of(path, stat.media_type), stat.size, workspace.settings.limits):
            if trusted != "" or options.rehash:
                survey.hashes[path] = ""
        elif not trusted or options.rehash:
            to_hash.append(path)
    known = {} if options.rehash else {row["signature"]: row["content_hash"] for row in survey.rows.values()}

    def hashed(path: str) -> tuple[str, FileStat] | OSError:
        try:
            return survey.tree.hash(path, files[path], known)
        except OSError as error:
            return Changing() if isinstance(error, FileNotFoundError) else error

    with workspace.progress("Scanning", len(to_hash)) as advance:
        for path, outcome in each(hashed, to_hash, survey.tree.readers):
            if isinstance(outcome, OSError):
                del files[path]
                survey.listing.unreadable[path] = why_unreadable(outcome)
            else:
                survey.hashes[path], files[path] = outcome
            advance(1)
