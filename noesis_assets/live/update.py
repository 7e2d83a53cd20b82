"""Making a few changed paths searchable, with the assets' stages but reading only those paths' rows."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Self

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.results import Problem, StageResult, merged
from noesis_assets.live.head_start import head_start
from noesis_assets.stages.journal import Journal
from noesis_assets.stages.pipeline import run_stage
from noesis_assets.stages.workspace import Workspace

# Past these, one pass over the source is quicker than a filter that lists them.
_MOST_PATHS = 200
_MOST_DOCUMENTS = 2000


class Update:
    """The empty path stands for the whole source."""

    def __init__(self, workspace: Workspace, source: Source, paths: Collection[str]) -> None:
        self.results: dict[str, StageResult] = {}
        self.problems: list[Problem] = []
        self.added_ids: set[str] = set()
        self._workspace = workspace
        self._source = source
        is_whole = "" in paths or len(paths) > _MOST_PATHS or not source.is_folder
        self._paths = () if is_whole else tuple(sorted(paths))
        self._documents: frozenset[str] | None = None
        self._journal = Journal(workspace.store, source.name)

    @property
    def is_void(self) -> bool:
        """Whether the paths hold nothing that is or was indexed."""
        return self._documents == frozenset()

    def publish_text(self, newborn: Collection[str] = ()) -> Self:
        """After this, the change is searchable by keyword."""
        options = SyncOptions(self._paths, watched=bool(self._paths), newborn=frozenset(newborn))
        with head_start(self._workspace, self._source, self._paths, self._journal) as done:
            listed = self._run("manifest", options)
            self.added_ids = listed.added_ids if self._paths else set()
            if listed.part and len(listed.part.documents) <= _MOST_DOCUMENTS:
                self._documents = listed.part.documents
            if any(problem.behind for problem in listed.problems):
                listed.part = None  # only a run that lists the source reports these
            if not self.is_void:
                counts = self._run("documents", SyncOptions(documents=self._documents)).counts
                # If it has been saved again meanwhile, its chunks are newer than its text.
                if not done or counts["read"] or counts["removed"]:
                    self._run("chunks", SyncOptions(documents=self._documents))
        self.results = merged([done, self.results])
        return self

    def publish_vectors(self, *later: Update) -> Self:
        """Also takes over the `later` updates, whose text has been published."""
        updates: list[Update] = [self, *later]
        parts = [update._documents for update in updates]
        documents = None if None in parts else frozenset().union(*filter(None, parts))
        with ExitStack() as journals:
            for update in updates:
                journals.enter_context(update._journal)
            self.results = merged(update.results for update in updates)
            if documents != frozenset():
                earlier = self.results.get("embeddings", StageResult())
                self._run("embeddings", SyncOptions(documents=documents)).absorb(earlier)
        return self

    def _run(self, stage: str, options: SyncOptions) -> StageResult:
        self.results[stage] = run_stage(self._workspace, stage, self._source, options, self._journal)
        self.problems += self.results[stage].problems
        return self.results[stage]
