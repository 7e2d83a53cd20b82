"""All that one summary may be written from. It holds no path, no line number and no layout."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from noesis_assets.chunking.passages import squeeze
from noesis_assets.domain.extract import Extract
from noesis_assets.parsing.languages import Family, language_of
from noesis_assets.parsing.outline import load_literals
from noesis_assets.parsing.tokens import Tokens
from noesis_assets.reading.formats import LINE_BASED, Format
from noesis_assets.summaries.nodes import Node, Row

DOCUMENT_COLUMNS = [
    "doc_id",
    "path",
    "format",
    "text",
    "title",
    "sections",
    "problem",
    "literals",
    "outline_hash",
    "text_hash",
]
_DATA = re.compile(r".*\.(?:csv|tsv|log)", re.I | re.S)


class Part(NamedTuple):
    """An input, with its text."""

    role: str
    name: str
    text: str


class Document:
    def __init__(self, row: Row) -> None:
        self._row = row
        self.language = language_of(row["path"])
        self.is_prose = row["format"] not in LINE_BASED
        self.is_data = row["format"] in (Format.JSON, Format.XLSX) or bool(_DATA.fullmatch(row["path"]))

    @cached_property
    def extract(self) -> Extract:
        return Extract.from_row(self._row)

    @cached_property
    def tokens(self) -> Tokens:
        indented = self.language is not None and self.language.family is Family.PYTHON
        return Tokens(self._row["text"].encode(), load_literals(self._row["literals"]), indented)

    def plain(self, limit: int | None = None) -> str:
        """The text, or its beginning, with runs of blank lines made one and prose unwrapped."""
        text = squeeze(self._row["text"].strip())[:limit]
        if not self.is_prose or self.is_data:
            return text
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))


@dataclass
class Brief:
    node: Node
    parts: list[Part]  # sorted
    document: Callable[[], Document]  # only for a node with `content`

    def named(self, *roles: str) -> list[Part]:
        return [part for part in self.parts if part.role in roles]

    def code(self) -> str:
        """The symbol's own, without what its inputs stand for."""
        symbol = self.node.symbol
        return self.document().tokens.code(symbol["start"], symbol["end"], self.node.holes) if symbol else ""
