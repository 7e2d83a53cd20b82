from noesis_assets.resources.store import search_table, table
from noesis_assets.upkeep import tidy


def treat_as_large(monkeypatch):
    """Gives the smallest table the indexes and the ways of writing that a large one has."""
    for module in (table, search_table, tidy):
        monkeypatch.setattr(module, "LARGE", 1)
    monkeypatch.setattr(table, "_FEW_KEYS", 1)
