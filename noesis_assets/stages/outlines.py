"""Parsing a source file, once, as it is read. The chunks, the graph and the summaries all use the result."""

from dataclasses import replace

from noesis_assets.config.settings import Limits
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.hashing import digest
from noesis_assets.parsing.languages import language_of
from noesis_assets.parsing.outline import Outline
from noesis_assets.stages.extraction import File

_NONE = Outline().to_row() | {"outline_hash": ""}
_MINIFIED_CHARS = 20_000
_MINIFIED_LINE = 1000  # characters, on average


def with_outline(extract: Extract, file: File, limits: Limits) -> tuple[Extract, dict[str, str]]:
    """The extract with a section for each symbol, and the outline's columns."""
    text, language = extract.text, language_of(file.path)
    if not language or not text or text.isspace():
        return extract, _NONE
    if file.size > limits.code_mb * 1e6:
        return replace(
            extract, problem=f"indexed without symbols: over {limits.code_mb:g} MB (limits.code_mb)"
        ), _NONE
    if len(text) > _MINIFIED_CHARS + _MINIFIED_LINE * text.count("\n"):
        return replace(extract, problem="indexed without symbols: it is minified"), _NONE
    from noesis_assets.parsing.places import sections_of
    from noesis_assets.parsing.reader import outline_of

    outline = outline_of(text, language)
    columns = outline.to_row()
    columns["outline_hash"] = digest(language.name, text, *columns.values())
    return replace(extract, sections=sections_of(text, outline, language.separator)), columns
