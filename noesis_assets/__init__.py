"""Noesis keeps a LanceDB search index exactly in step with your documents. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from noesis_assets.api import Noesis
    from noesis_assets.domain.errors import NoesisError, UsageError
    from noesis_assets.resources.own_models import OwnEmbedder, OwnLlm
    from noesis_assets.retrieval.filters import Filters

__all__ = ["Filters", "Noesis", "NoesisError", "OwnEmbedder", "OwnLlm", "UsageError"]
_MODULES = {
    "Filters": "retrieval.filters",
    "Noesis": "api",
    "NoesisError": "domain.errors",
    "OwnEmbedder": "resources.own_models",
    "OwnLlm": "resources.own_models",
    "UsageError": "domain.errors",
}


def __getattr__(name: str) -> object:
    """Every command and worker imports this package, so it loads nothing until it is asked."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
