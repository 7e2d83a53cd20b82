"""The Python entry point. It is thin, as are the command line, HTTP and MCP, which call the same code."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from noesis_assets.config.home import Home
from noesis_assets.config.settings import SourceSettings
from noesis_assets.domain.errors import NotFound, UsageError
from noesis_assets.domain.spending import Caps
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.hits import Kind, Method, Results
from noesis_assets.stages.sources import add_source, location_of, remove_source
from noesis_assets.stages.workspace import Workspace

if TYPE_CHECKING:
    from noesis_assets.answers.answer import Answer
    from noesis_assets.resources.embedder.base import Embedder
    from noesis_assets.resources.llm import Llm
    from noesis_assets.retrieval.status import Status
    from noesis_assets.syncing.report import SyncReport

Row = dict[str, Any]
_NO_FILTERS = Filters()


class Noesis:
    """One tenant of a home. It follows edits of noesis.toml, and several threads may read through it.

    A wrong call or setting raises UsageError, and what a later call can mend raises NoesisError.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        tenant: str | None = None,
        *,
        embedder: Embedder | None = None,
        llm: Llm | None = None,
    ) -> None:
        found = Home.find(None if home is None else Path(home))
        self._settings_mark: bytes | None = found.settings_mark()
        self._opened = Workspace(found, tenant, embedder=embedder, llm=llm)

    @classmethod
    def on(cls, workspace: Workspace) -> Self:
        """For an interface that has opened the workspace itself, and keeps it current."""
        noesis = cls.__new__(cls)
        noesis._opened, noesis._settings_mark = workspace, None
        return noesis

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker processes."""
        self._opened.close()

    @property
    def _workspace(self) -> Workspace:
        old = self._opened
        if self._settings_mark is not None and (mark := old.home.settings_mark()) != self._settings_mark:
            new = Workspace(old.home, old.tenant, old.progress)
            new.borrow_models(old)
            self._opened, self._settings_mark = new, mark
            old.close()
        return self._opened

    def add_source(self, name: str, location: str | os.PathLike[str], **settings: Any) -> None:
        """Saves a folder, or with `git=True` a repository, in noesis.toml. It takes any key of a source."""
        try:
            source = SourceSettings(location=location_of(self._workspace, os.fspath(location)), **settings)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"The source's setting {first['loc'][0]} is wrong: {first['msg']}.") from None
        add_source(self._workspace, name, source)

    def remove_source(self, name: str) -> int:
        """Returns how many documents left the index."""
        removed = remove_source(self._workspace, name)
        if self._workspace.home.dagster_home.exists():
            from noesis_assets.orchestration.runs import drop_partition

            drop_partition(self._workspace, name)
        return removed

    def sync(
        self,
        *targets: str | os.PathLike[str],
        rehash: bool = False,
        allow_removals: bool = False,
        dry_run: bool = False,
        max_llm_calls: int | None = None,
        max_tokens: int | None = None,
        max_cost: float | None = None,
    ) -> SyncReport:
        """As `noesis sync`. What it could not do is in the report, whose `complete` is then False."""
        from noesis_assets.syncing import sync as syncing
        from noesis_assets.syncing.vetting import vet_caps

        workspace = self._workspace
        caps = Caps(*(float("inf") if cap is None else cap for cap in (max_llm_calls, max_tokens, max_cost)))
        vet_caps(workspace, caps, dry_run)
        run = syncing.dry_run if dry_run else syncing.sync
        try:
            return run(workspace, [os.fspath(target) for target in targets], rehash, allow_removals, caps)
        finally:
            workspace.budget.start_run(Caps())
            workspace.close()

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        by: Method = "hybrid",
        kind: Kind = "chunk",
        filters: Filters = _NO_FILTERS,
    ) -> Results:
        from noesis_assets.retrieval.search import search

        return search(self._workspace, query, k, by, filters, kind)

    def ask(self, question: str, *, filters: Filters = _NO_FILTERS) -> Answer:
        *_, answer = self.ask_in_pieces(question, filters=filters)
        assert not isinstance(answer, str)
        return answer

    def ask_in_pieces(self, question: str, *, filters: Filters = _NO_FILTERS) -> Iterator[str | Answer]:
        """Yields the text as it is written, and last the whole answer."""
        from noesis_assets.answers.answer import answer

        return answer(self._workspace, question, filters)

    def documents(self, filters: Filters = _NO_FILTERS) -> list[Row]:
        """Their metadata, by source and path."""
        from noesis_assets.retrieval.catalog import list_documents

        return list_documents(self._workspace, filters)

    def document(self, reference: str) -> Row:
        """The metadata and text for a doc_id, a path, or SOURCE:path."""
        from noesis_assets.retrieval.catalog import read_document

        self._workspace.require_index()
        return read_document(self._workspace, reference)

    def summaries(
        self, reference: str | None = None, depth: int = 1, sources: Sequence[str] = ()
    ) -> list[Row]:
        """The summary of each source, or of a path or symbol, with its `children` down to `depth` levels."""
        from noesis_assets.retrieval.summary_tree import summary_trees

        return summary_trees(self._workspace, reference, depth, self._scope(sources))

    def symbols(self, name: str, sources: Sequence[str] = ()) -> list[Row]:
        """For the end of a qualified name, or PATH:NAME. There are several for overloads and namesakes."""
        from noesis_assets.retrieval.code import find_symbols

        if not (found := find_symbols(self._workspace.require_index(), name, self._scope(sources))):
            raise NotFound(f"There is no symbol {name}: a file's summary lists those that it has.")
        return found

    def callers(self, symbol: str, sources: Sequence[str] = ()) -> list[Row]:
        from noesis_assets.retrieval.code import callers_of

        return callers_of(self._workspace.require_index(), self.symbols(symbol, sources))

    def callees(self, symbol: str, sources: Sequence[str] = ()) -> list[Row]:
        from noesis_assets.retrieval.code import callees_of

        return callees_of(self._workspace.require_index(), self.symbols(symbol, sources))

    def warm_up(self) -> None:
        """For a process that will search often: opens the index, and loads the model for single texts."""
        workspace = self._workspace
        if workspace.layout.exists() and (model := workspace.store.chunks.model()):
            workspace.warm_up(model.name)

    def status(self) -> Status:
        """Compares each source with the index. Its `uri` opens with any LanceDB client."""
        from noesis_assets.retrieval.status import status_of

        return status_of(self._workspace)

    def _scope(self, sources: Sequence[str]) -> str | None:
        self._workspace.require_index()
        return Filters(sources=sources).where(self._workspace)
