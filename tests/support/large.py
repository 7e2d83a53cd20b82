from noesis_assets.resources.store import readable, search_table, table, tended
from noesis_assets.upkeep import tidy


def treat_as_large(monkeypatch):
    """Gives the smallest table the indexes and the ways of writing that a large one has."""
    for module in (tended, search_table, tidy):
        monkeypatch.setattr(module, "LARGE", 1)
    for module in (readable, table):
        monkeypatch.setattr(module, "FEW_KEYS", 1)
