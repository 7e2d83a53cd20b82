"""An outline in the making, with the scopes that are open at the place being read."""

from dataclasses import dataclass

from tree_sitter import Node

from noesis_assets.parsing import chains
from noesis_assets.parsing.chains import JOINT
from noesis_assets.parsing.languages import Family, Language
from noesis_assets.parsing.matches import Captures, Match
from noesis_assets.parsing.outline import FILE, FUNCTION, Declaration, Literal, Outline, Place
from noesis_assets.parsing.places import file_doc, lead_in
from noesis_assets.parsing.tokens import Tokens, one_line

_TRIVIAL_TOKENS = 10
_TRIVIAL_CHARS = 200
_LONGEST_SIGNATURE = 80  # tokens
_LONGEST_TEXT = 4000  # bytes of a heading, a name or a value
_SPANS = {"doc", "comment", "string", "attribute"}


@dataclass(slots=True)
class Scope:
    end: int
    index: int  # of the declaration that holds what is declared here
    locals: dict[str, str] | None = None  # chains by name; None outside functions
    private: bool = False
    owner: str = ""
    wrapper_start: int | None = None
    floor: int = 0  # where the last symbol in it ended


class Builder:
    def __init__(self, data: bytes, original: bytes, language: Language, found: list[Match]) -> None:
        """`data` is what was parsed: the `original`, with anything that misleads the grammar blanked."""
        self.data = data
        self.family = language.family
        self.outline = outline = Outline([Declaration(FILE, "", 0)])
        self.scopes = [Scope(len(data) + 1, 0)]
        self.tokens = Tokens(data, outline.literals, language.family is Family.PYTHON)
        self.named: set[int] = set()  # where the names of symbols start, which are then no variables
        self._preambles: list[Literal] = []
        self._note_literals(found)
        lines = data.rstrip().count(b"\n") + 1
        outline.places[0] = Place(0, len(data), 1, lines, doc=file_doc(original, outline.literals))

    def text_of(self, node: Node) -> str:
        start, end = node.byte_range
        return self.data[start : min(end, start + _LONGEST_TEXT)].decode(errors="replace")

    def text(self, captures: Captures, name: str) -> str:
        return self.text_of(captures[name][0]) if name in captures else ""

    def chain(self, text: str) -> str:
        """With a local variable at its head replaced by what it is known to hold."""
        chain = chains.expression(text)
        head, joint, rest = chain.partition(JOINT)
        for scope in reversed(self.scopes):
            if scope.locals and head in scope.locals:
                known = scope.locals[head]
                return known + joint + rest if 0 < len(known) < chains.LONGEST else ""
        return chain

    def declare(self, kind: str, name: str, value: str = "", owner: str = "", private: bool = False) -> None:
        scope = self.scopes[-1]
        declared = Declaration(kind, name, scope.index, value, owner or scope.owner, private or scope.private)
        self.outline.declarations.append(declared)

    def open_symbol(
        self,
        kind: str,
        name: str,
        node: Node,
        captures: Captures,
        owner: str = "",
        private: bool = False,
        shape: tuple[str, int, int] = ("", 0, 0),
    ) -> Scope:
        outer, body = self.scopes[-1], captures["body"][0] if "body" in captures else None
        if "name" in captures:
            self.named.add(captures["name"][0].start_byte)
        index, returns = len(self.outline.declarations), chains.type_named(self.text(captures, "type"))
        self.outline.declarations.append(
            Declaration(
                kind,
                name,
                outer.index,
                returns,
                owner or outer.owner,
                private or outer.private,
                body is not None,
                *shape,
            )
        )
        self.outline.places[index] = self._place(node, body, kind == FUNCTION)
        outer.floor = node.end_byte
        self.scopes.append(
            Scope(
                node.end_byte, index, {} if kind == FUNCTION else None, outer.private, floor=node.start_byte
            )
        )
        return self.scopes[-1]

    def _place(self, node: Node, body: Node | None, is_function: bool) -> Place:
        outer, (own, end) = self.scopes[-1], node.byte_range
        written = own if outer.wrapper_start is None else max(outer.wrapper_start, outer.floor)
        start, doc = lead_in(self.data, written, outer.floor, self._preambles)
        heading = self.tokens.bare(own, min(body.start_byte if body else end, own + _LONGEST_TEXT))
        signature = one_line(heading[:_LONGEST_SIGNATURE]).rstrip(";: ")
        line = node.start_point.row + 1 - self.data.count(b"\n", written, own)
        trivial = self._trivial_body(body) if is_function else None
        return Place(start, end, line, node.end_point.row + 1, signature, doc, trivial)

    def _trivial_body(self, body: Node | None) -> str | None:
        if body is None:
            return ""
        if body.descendant_count > 5 * _TRIVIAL_TOKENS:
            return None
        tokens = self.tokens.bare(*body.byte_range)
        return (
            one_line(tokens)
            if len(tokens) <= _TRIVIAL_TOKENS and sum(map(len, tokens)) < _TRIVIAL_CHARS
            else None
        )

    def _note_literals(self, found: list[Match]) -> None:
        reached = 0
        for start, end, role, _, _ in found:
            if role in _SPANS and start >= reached:
                literal = Literal(start, -end, role in ("doc", "comment"))
                if role != "attribute":
                    self.outline.literals.append(literal)
                    reached = literal.end
                if role in ("comment", "attribute"):
                    self._preambles.append(literal)
