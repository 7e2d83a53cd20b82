"""What parsing a file yields. Offsets count the bytes of its text in UTF-8."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

FILE, NAMESPACE, CLASS, FUNCTION = SYMBOL_KINDS = "file", "namespace", "class", "function"
VARIABLE, ALIAS, IMPORT, BASE, MACRO = "variable", "alias", "import", "base", "macro"
CONSTRUCTORS = ("__init__", "constructor")  # besides the name of the class
WILDCARD = "*"  # the name of an import that brings in all names


class Declaration(NamedTuple):
    """All that other files can depend on. It holds no position, so most edits leave it as it was."""

    kind: str
    name: str
    parent: int  # its index among the file's declarations, of which the file itself is the first
    value: str = ""  # a chain: what it stands for, holds, returns or extends; for a macro, the names it calls
    owner: str = ""  # a chain: the class that it belongs to, when it is written outside
    private: bool = False  # to its file
    defined: bool = True  # it has a body
    shape: str = ""  # the types of its parameters, which tell overloads apart
    least: int = 0  # arguments
    most: int = 0


class Place(NamedTuple):
    """Where a symbol lies, and what can be said of it without a model."""

    start: int  # with the comments before it
    end: int
    start_line: int
    end_line: int
    signature: str = ""
    doc: str = ""
    trivial: str | None = None  # the whole body of a function that is too small to need explaining


Call = tuple[int, str, int]
"""The declaration that it is in, the chain of what is called, and the number of arguments."""


class Literal(NamedTuple):
    start: int
    end: int
    is_comment: bool


@dataclass
class Outline:
    declarations: list[Declaration] = field(default_factory=list)
    places: dict[int, Place] = field(default_factory=dict)  # by declaration
    calls: set[Call] = field(default_factory=set)
    literals: list[Literal] = field(default_factory=list)

    def to_row(self) -> dict[str, str]:
        """Apart, so that each reader decodes only what it needs."""
        parts = self.declarations, list(self.places.items()), sorted(self.calls), self.literals
        texts = [
            json.dumps(part, ensure_ascii=False, separators=(",", ":")) if part else "" for part in parts
        ]
        return dict(zip(("declarations", "places", "calls", "literals"), texts, strict=True))


def load_declarations(stored: str) -> list[Declaration]:
    return list(map(Declaration._make, json.loads(stored or "[]")))


def load_places(stored: str) -> dict[int, Place]:
    return {index: Place._make(place) for index, place in json.loads(stored or "[]")}


def load_calls(stored: str) -> list[Call]:
    return list(json.loads(stored or "[]"))


def load_literals(stored: str) -> list[Literal]:
    return list(map(Literal._make, json.loads(stored or "[]")))
