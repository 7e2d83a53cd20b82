"""Proof that a sync has nothing to do, at the cost of listing the files and with no heavy import.

A stamp holds for one revision of the store. For each source that was complete then, it has a fingerprint of
the settings and the file stats, and the problems to report again. Losing it costs one ordinary sync.
"""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.tree import Listing
from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.resources.store.versioning import current_format
from noesis_assets.stages.versions import code_versions
from noesis_assets.stages.workspace import Workspace


class Stamp:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._file = workspace.home.state / "stamps" / f"{workspace.tenant}.json"
        self._settings = digest(
            code_versions(workspace.settings), workspace.chosen_model, workspace.chosen_llm, current_format()
        )
        self._revision = workspace.layout.revision()
        self._sources: dict[str, Any] = {}
        self.accounts_for_store = False
        """Whether the store is known to hold no source but those in the settings."""
        with suppress(OSError, ValueError, KeyError):
            stored = json.loads(self._file.read_bytes())
            if stored["revision"] == self._revision:
                self._sources = stored["sources"]
                self.accounts_for_store = set(stored["held"]) <= workspace.sources.keys()

    def idle_result(self, source: Source) -> StageResult | None:
        """What syncing the whole source would report, if that is provably nothing."""
        entry = self._sources.get(source.name)
        if not entry or entry["settings"] != self._settings_of(source):
            return None
        # A web source is in the store, which is as it was.
        listing = Listing() if source.settings.web else self._workspace.tree(source).list(SyncOptions())
        if not source.settings.web and entry["listing"] != listing.fingerprint:
            return None
        result = StageResult(problems=[Problem(*problem) for problem in entry["problems"]])
        result.counts["unchanged"] = entry["files"]
        result.left_out = listing.left_out + Counter(forgotten=entry["forgotten"])
        return result

    def note(self, source: Source, options: SyncOptions, results: dict[str, StageResult]) -> None:
        problems = [problem for result in results.values() for problem in result.problems]
        if options.paths or any(problem.behind for problem in problems):
            self._sources.pop(source.name, None)
            return
        self._sources[source.name] = {
            "settings": self._settings_of(source),
            "listing": results["manifest"].listing,
            "files": results["manifest"].counts["files"],
            "forgotten": results["manifest"].left_out["forgotten"],
            "problems": [astuple(problem) for problem in problems],
        }

    def save(self, held: set[str]) -> None:
        """Writes nothing if anyone else has written to the store since the stamp was read."""
        store = self._workspace.store
        if revision := store.revision_since(self._revision):
            stamp = {"revision": revision, "held": sorted(held), "sources": self._sources}
            write_atomically(self._file, json.dumps(stamp))

    def _settings_of(self, source: Source) -> str:
        return digest(self._settings, source.root, source.settings)
