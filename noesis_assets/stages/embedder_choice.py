"""Which model the vectors come from. A lost setting never replaces it, nor sends text elsewhere."""

from typing import TYPE_CHECKING

from noesis_assets.config.settings import DEFAULT_MODEL, LOCAL_PREFIX, UNRECORDED
from noesis_assets.domain.errors import UsageError, WrongModel

if TYPE_CHECKING:
    from noesis_assets.resources.embedder.base import Embedder
    from noesis_assets.stages.workspace import Workspace


def model_to_write(workspace: Workspace) -> str:
    recorded = workspace.store.chunks.model() if workspace.layout.exists() else None
    if workspace.chosen_model is None and recorded and recorded.name != DEFAULT_MODEL:
        raise UsageError(
            f"This index was built with {recorded.name}, but embedding.model is not set: set it in "
            f"noesis.toml or as NOESIS_EMBEDDING__MODEL. Nothing was changed."
        )
    return workspace.chosen_model or DEFAULT_MODEL


def api_base_of(workspace: Workspace, model: str) -> str | None:
    if workspace.embedding.api_base and workspace.chosen_model in (model, None):
        return workspace.embedding.api_base
    records = (table.model() for table in (workspace.store.searched if workspace.layout.exists() else ()))
    recorded = next((record for record in records if record and record.name == model), None)
    if not recorded:
        return None
    if recorded.api_base == UNRECORDED:
        raise WrongModel(f"This index reaches {model} at an address of its own: set embedding.api_base.")
    return recorded.api_base or None


def new_embedder(workspace: Workspace, model: str, patient: bool) -> Embedder:
    from noesis_assets.resources.embedder.local import LocalEmbedder
    from noesis_assets.resources.embedder.remote import RemoteEmbedder

    settings = workspace.embedding
    if model.startswith(LOCAL_PREFIX):
        return LocalEmbedder(model, workspace.home.root, settings.max_input_tokens)
    hurry = {} if patient else {"attempts": 1, "timeout_seconds": min(settings.timeout_seconds, 10)}
    changes = {"api_base": api_base_of(workspace, model), **hurry}
    return RemoteEmbedder(model, settings.model_copy(update=changes))
