"""Refusing a missing or wrong model before anything is changed."""

import math

from noesis_assets.config.settings import EXTRACTIVE
from noesis_assets.config.source import Source
from noesis_assets.domain.errors import ModelError, UsageError, WrongModel
from noesis_assets.domain.spending import Caps
from noesis_assets.domain.states import Mode
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.embedder_choice import api_base_of, model_to_write
from noesis_assets.stages.llm_choice import endpoint_of, writer_to_use
from noesis_assets.stages.workspace import Workspace


def vet_models(workspace: Workspace, sources: list[Source]) -> None:
    """A model that the store already uses is not loaded for this, since the sync may not need it."""
    model, writer = model_to_write(workspace), writer_to_use(workspace)
    api_base_of(workspace, model)
    if all(source.settings.mode is not Mode.RAG for source in sources):
        return
    store = workspace.store if workspace.layout.exists() else None
    if writer != EXTRACTIVE:
        endpoint_of(workspace, writer)
        if not (store and store.summaries.count(equals("writer", writer))):
            workspace.llm(writer).prepare()
    recorded = store.chunks.model() if store else None
    try:
        if not recorded or recorded.name != model:
            workspace.embedder(model).prepare()
    except WrongModel:
        raise
    except ModelError:
        pass  # keyword search needs no model, and the embeddings stage reports this


def vet_caps(workspace: Workspace, caps: Caps, dry_run: bool) -> None:
    if not all(cap >= 0 for cap in caps):
        raise UsageError("A cap, such as --max-cost, takes a number that is not negative.")
    if caps != Caps() and not dry_run:
        from noesis_assets.live.up import is_up

        if is_up(workspace.home):
            raise UsageError(
                "A cap cannot hold while `noesis up` syncs the same sources: stop it, or set a budget."
            )


def vet_prices(workspace: Workspace, caps: Caps) -> None:
    if caps.usd == math.inf:
        return
    model, writer = model_to_write(workspace), writer_to_use(workspace)
    if workspace.embedder(model).price is None:
        raise _unpriced(model, "embedding.usd_per_million_tokens")
    if writer != EXTRACTIVE and workspace.llm(writer).price is None:
        raise _unpriced(writer, "llm.usd_per_million_tokens to [INPUT, OUTPUT]")


def _unpriced(model: str, setting: str) -> UsageError:
    return UsageError(
        f"--max-cost cannot hold, since the price of {model} is unknown: set {setting}, or use --max-tokens."
    )
