"""Parsing a source file, once, as it is read. The chunks, the graph and the summaries all use the result."""

from dataclasses import replace

from noesis_assets.config.settings import Limits
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.hashing import digest
from noesis_assets.parsing.languages import language_of
from noesis_assets.parsing.outline import Outline

NO_OUTLINE = Outline().to_row() | {"outline_hash": ""}
_MINIFIED_CHARS = 20_000
_MINIFIED_LINE = 1000  # characters, on average


def without_symbols(extract: Extract, reason: str) -> Extract:
    return replace(extract, problem=f"indexed without symbols: {reason}")


def reason_not_to_parse(text: str, size: int, limits: Limits) -> str:
    if size > limits.code_mb * 1e6:
        return f"over {limits.code_mb:g} MB (limits.code_mb)"
    return "it is minified" if len(text) > _MINIFIED_CHARS + _MINIFIED_LINE * text.count("\n") else ""


def parsed(text: str, path: str) -> Extract:
    """The text with a section for each symbol, and its outline."""
    from noesis_assets.parsing.places import sections_of
    from noesis_assets.parsing.reader import outline_of

    language = language_of(path)
    assert language
    outline = outline_of(text, language)
    columns = outline.to_row()
    columns["outline_hash"] = digest(language.name, text, *columns.values())
    return Extract(text, sections=sections_of(text, outline, language.separator), outline=columns)
