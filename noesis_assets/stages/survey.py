"""How a source differs from its manifest. Reads files, writes nothing."""

import os
import time
from dataclasses import dataclass, field

from noesis_assets.config.source import Source, SyncOptions, is_within
from noesis_assets.discovery.files import Changing, hash_file, why_unreadable
from noesis_assets.discovery.listing import Listing, list_source
from noesis_assets.domain.results import Problem
from noesis_assets.reading.formats import refusal
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.workspace import Workspace

_SAVE_SECONDS = 0.1  # some editors move the old file away before they write the new one
_WATCHED = 100


@dataclass
class Survey:
    source: Source
    listing: Listing
    rows: dict[str, Row]  # the manifest, by path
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
        name, root = self.source.name, self.source.root
        never_seen = self.listing.root_missing and not self.rows
        return [
            *([Problem(name, "", f"{root} is missing")] if never_seen else []),
            *(
                Problem(name, path, why if path else f"{root} {why}")
                for path, why in self.listing.unreadable.items()
            ),
            *(
                Problem(name, path, "its name is not UTF-8: rename it", False)
                for path in self.listing.misnamed
            ),
        ]


def survey_source(workspace: Workspace, source: Source, options: SyncOptions) -> Survey:
    columns = ["doc_id", "path", "content_hash", "signature"]
    rows = {row["path"]: row for row in workspace.store.manifest.rows(columns, equals("source", source.name))}
    survey = Survey(source, list_source(source, options), rows)
    if _unlisted(survey, options):
        _look_again(survey, options)
    _hash_changed(workspace, survey, options)
    survey.gone = _unlisted(survey, options)
    return survey


def has_vanished(source: Source, path: str) -> bool:
    """False for a file that is still there but now left out, and for one that we may not look at."""
    try:
        os.lstat(source.root / path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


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
    watched = [path for path in _unlisted(survey, options)[:_WATCHED] if has_vanished(survey.source, path)]
    for _ in range(10):
        time.sleep(_SAVE_SECONDS / 10)
        seen.update(path for path in watched if not has_vanished(survey.source, path))
    survey.listing = list_source(survey.source, options)
    for path in seen.intersection(_unlisted(survey, options)):
        survey.listing.unreadable[path] = why_unreadable(Changing())


def _hash_changed(workspace: Workspace, survey: Survey, options: SyncOptions) -> None:
    """A file that is refused unread gets an empty hash."""
    files = survey.listing.files
    to_hash = []
    for path, stat in files.items():
        row = survey.rows.get(path)
        trusted = row["content_hash"] if row and row["signature"] == stat.signature else None
        if refusal(path, stat.size, workspace.settings.limits):
            if trusted != "" or options.rehash:
                survey.hashes[path] = ""
        elif not trusted or options.rehash:
            to_hash.append(path)
    with workspace.progress("Scanning", len(to_hash)) as advance:
        for path in to_hash:
            try:
                survey.hashes[path], files[path] = hash_file(survey.source.root / path)
            except OSError as error:
                del files[path]
                cause = Changing() if isinstance(error, FileNotFoundError) else error
                survey.listing.unreadable[path] = why_unreadable(cause)
            advance(1)
