"""One tenant of one home, with its resources. Each is opened, and imported, on first use."""

import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from noesis_assets.config.buckets import is_bucket
from noesis_assets.config.home import Home, checked_name
from noesis_assets.config.remotes import Remote
from noesis_assets.config.settings import (
    DEFAULT_TENANT,
    LOCAL_PREFIX,
    EmbeddingSettings,
    SourceSettings,
)
from noesis_assets.config.source import Source
from noesis_assets.discovery.folder import FolderTree
from noesis_assets.discovery.tree import Tree
from noesis_assets.domain.errors import ModelError, UsageError
from noesis_assets.domain.progress import Progress, no_progress
from noesis_assets.resources.bucket import BucketPath
from noesis_assets.resources.converter.pool import PARSER_COMMAND, PARSERS, Converter
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.places import Place
from noesis_assets.stages.embedder_choice import new_embedder
from noesis_assets.stages.llm_choice import endpoint_of

if TYPE_CHECKING:
    from noesis_assets.resources.embedder.base import Embedder
    from noesis_assets.resources.llm import Llm
    from noesis_assets.resources.store.store import Store
    from noesis_assets.stages.budget import Budget


class Workspace:
    """Close it, or use it in a `with` block, to end the converter's workers and git's."""

    def __init__(
        self,
        home: Home,
        tenant: str | None = None,
        progress: Progress = no_progress,
        embedder: Embedder | None = None,
        llm: Llm | None = None,
        converter: Converter | None = None,
    ) -> None:
        """A `converter` that is lent stays open."""
        self.home = home
        self.tenant = checked_name("tenant", tenant or os.environ.get("NOESIS_TENANT") or DEFAULT_TENANT)
        self.settings = home.settings()
        self.progress = progress
        self._lent = converter
        self.converter = converter or Converter()
        self.parser = Converter(PARSER_COMMAND, PARSERS)
        self.clones = home.state / "clones" / self.tenant
        self._trees: dict[Source, Tree] = {}
        self.own_llm = llm
        self._llms: dict[str, Llm] = {}
        self.own_embedder = embedder
        self._embedders: dict[tuple[object, ...], Embedder] = {}
        self._store_root = _store_root(home, self.settings.store.uri)
        self.layout = StoreLayout(self._store_root / self.tenant, self.settings.store.locks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._lent:
            self.converter.close()
        self.parser.close()
        for tree in list(self._trees.values()):
            tree.close()

    @cached_property
    def store(self) -> Store:
        """Creates the store if there is none: what only reads asks `layout.exists()` first."""
        from noesis_assets.resources.store.store import Store

        if not self.layout.exists():
            with self.home.lock():  # also keeps the state folder out of git
                return Store(self.layout)
        return Store(self.layout)

    @cached_property
    def budget(self) -> Budget:
        from noesis_assets.resources.store.ledger import Ledger
        from noesis_assets.stages.budget import Budget

        return Budget(Ledger(self.layout.ledger), self.settings.budget)

    def borrow_models(self, warm: Workspace) -> None:
        """Shares the models that another workspace has loaded."""
        self._embedders, self.own_embedder, self.own_llm = warm._embedders, warm.own_embedder, warm.own_llm

    def require_index(self) -> Store:
        if not self.layout.exists():
            raise UsageError(f"Nothing is indexed in {self.home.root} yet: run `noesis sync FOLDER`.")
        return self.store

    @property
    def sources(self) -> dict[str, Source]:
        return {
            name: self.resolve(name, given) for name, given in self.settings.sources_of(self.tenant).items()
        }

    def source(self, name: str) -> Source:
        if source := self.sources.get(name):
            return source
        known = f"the sources are {', '.join(self.sources)}" if self.sources else "there are no sources yet"
        raise UsageError(f"There is no source {name}; {known}.")

    def resolve(self, name: str, given: SourceSettings) -> Source:
        own = (self.home.state, self.home.settings_file, self._store_root, self.layout.root)
        remote = Remote.parse(given.location)
        is_elsewhere = remote or given.web or is_bucket(given.location)
        root = self.clones / name if is_elsewhere else self.home.resolve(given.location)
        return Source(name, root, given, frozenset(map(str, own)), remote and remote.with_login_of(name))

    def tree(self, source: Source) -> Tree:
        if source.is_folder:
            return FolderTree(source)
        if source.is_bucket:
            from noesis_assets.discovery.bucket import BucketTree

            return BucketTree(source)
        if source.settings.web:
            from noesis_assets.discovery.pages import PageTree

            return PageTree(self.store.pages)
        if source not in self._trees:
            from noesis_assets.discovery.commit import CommitTree
            from noesis_assets.resources.repository import Repository

            self._trees[source] = CommitTree(source, Repository(source.root, source.remote))
        return self._trees[source]

    @property
    def embedding(self) -> EmbeddingSettings:
        return self.settings.embedding_of(self.tenant)

    @property
    def chosen_model(self) -> str | None:
        """The model that the user asked for, if any."""
        return self.own_embedder.name if self.own_embedder else self.embedding.model

    def embedder(self, model: str, patient: bool = True) -> Embedder:
        """One that is not `patient` gives up quickly, so that a search can go on by keywords."""
        if self.own_embedder and self.own_embedder.name == model:
            return self.own_embedder
        # A provider's address may be one that this tenant's index has recorded.
        shared = (model, self.embedding.max_input_tokens)
        key = shared if model.startswith(LOCAL_PREFIX) else (model, self.embedding, patient, self.tenant)
        if key not in self._embedders:
            self._embedders[key] = new_embedder(self, model, patient)
        return self._embedders[key]

    def warm_up(self, model: str) -> None:
        from noesis_assets.resources.embedder.local import LocalEmbedder

        with suppress(ModelError):  # whatever needs the model reports that
            embedder = self.embedder(model)
            embedder.count_tokens(["warm"])
            if isinstance(embedder, LocalEmbedder):
                embedder.load_for_single_texts()

    @property
    def chosen_llm(self) -> str | None:
        return self.own_llm.name if self.own_llm else self.settings.llm.model

    def llm(self, model: str) -> Llm:
        from noesis_assets.resources.llm import RemoteLlm

        if model not in self._llms:
            settings = self.settings.llm.model_copy(update={"api_base": endpoint_of(self, model)})
            self._llms[model] = self.own_llm or RemoteLlm(model, settings)
        return self._llms[model]


def _store_root(home: Home, uri: str | None) -> Place:
    if uri and is_bucket(uri):
        return BucketPath.parse(uri)
    if uri and "://" in uri:
        raise UsageError("The setting store.uri must be a folder or s3://BUCKET/PREFIX.")
    root = home.resolve(uri) if uri else home.state / "store"
    if any(os.path.isfile(up) for up in (root, *root.parents)):
        raise UsageError(f"The store at {root} is not a folder: check store.uri and the home.")
    return root


def workspaces_of(home: Home, progress: Progress = no_progress) -> list[Workspace]:
    """One for each tenant in the settings."""
    return [
        Workspace(home, tenant, progress) for tenant in sorted({DEFAULT_TENANT, *home.settings().tenants})
    ]
