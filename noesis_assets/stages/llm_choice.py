"""Which writer the summaries get. A lost setting never replaces an LLM, nor sends text elsewhere."""

from typing import TYPE_CHECKING

from noesis_assets.config.settings import EXTRACTIVE, UNRECORDED, recordable
from noesis_assets.domain.errors import UsageError, WrongModel
from noesis_assets.resources.store.sql import equals

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


def expected_writer(workspace: Workspace) -> str:
    """The one that is set, else the one that the summaries were written by."""
    if chosen := workspace.chosen_llm:
        return chosen
    writers = workspace.store.summaries.values("writer") if workspace.layout.exists() else set()
    return min(writers - {EXTRACTIVE}, default=EXTRACTIVE)


def writer_to_use(workspace: Workspace) -> str:
    if not workspace.settings.summaries.enabled:
        return EXTRACTIVE
    writer = expected_writer(workspace)
    if writer != EXTRACTIVE and not workspace.chosen_llm:
        raise UsageError(
            f"These summaries were written by {writer}, but llm.model is not set: set it in noesis.toml or "
            f"as NOESIS_LLM__MODEL, to `{EXTRACTIVE}` if you want no LLM. Nothing was changed."
        )
    return writer


def endpoint_of(workspace: Workspace, model: str) -> str | None:
    if workspace.settings.llm.api_base or not workspace.layout.exists():
        return workspace.settings.llm.api_base
    recorded = min(workspace.store.endpoints.values("api_base", equals("model", model)), default=None)
    if recorded == UNRECORDED:
        raise WrongModel(f"This index reaches {model} at an address of its own: set llm.api_base.")
    return recorded


def note_endpoint(workspace: Workspace, model: str) -> None:
    if api_base := workspace.settings.llm.api_base:
        row = {"model": model, "api_base": recordable(api_base)}
        if list(workspace.store.endpoints.get([model])) != [row]:
            workspace.store.endpoints.upsert([row])
