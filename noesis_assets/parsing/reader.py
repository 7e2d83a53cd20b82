"""Turning a query's matches into an outline, in one pass with a stack of scopes."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from noesis_assets.parsing import chains, imports
from noesis_assets.parsing.chains import CALL, INDEX, JOINT, THIS
from noesis_assets.parsing.declarators import shape_of, unwrap
from noesis_assets.parsing.languages import Family, Language
from noesis_assets.parsing.macros import without_macros
from noesis_assets.parsing.matches import Captures, Match, matches
from noesis_assets.parsing.outline import (
    ALIAS,
    BASE,
    CLASS,
    FILE,
    FUNCTION,
    IMPORT,
    NAMESPACE,
    VARIABLE,
    WILDCARD,
    Call,
    Declaration,
    Literal,
    Outline,
    Place,
)
from noesis_assets.parsing.places import file_doc, lead_in
from noesis_assets.parsing.tokens import Tokens, comment_words, one_line

_TRIVIAL_TOKENS = 10
_LONGEST_SIGNATURE = 80  # tokens
_STATIC = re.compile(rb"\bstatic\b")
_SPANS = ("doc", "comment", "string", "attribute")


@dataclass
class _Scope:
    end: int
    index: int  # of the declaration that holds what is declared here
    locals: dict[str, str] | None = None  # chains by name; None outside functions
    private: bool = False
    owner: str = ""
    wrapper_start: int | None = None
    floor: int = 0  # where the last symbol in it ended


def outline_of(text: str, language: Language) -> Outline:
    data = text.encode()
    return _Reader(without_macros(data) if language.family is Family.C else data, data, language).read()


@dataclass
class _Reader:
    data: bytes
    original: bytes
    language: Language
    outline: Outline = field(default_factory=Outline)

    def read(self) -> Outline:
        outline, found = self.outline, matches(self.data, self.language)
        self._preambles = self._note_literals(found)
        self._tokens = Tokens(self.data, outline.literals, self.language.family is Family.PYTHON)
        self._named: set[int] = set()  # where the names of symbols start, which are then no variables
        self._scopes = scopes = [_Scope(len(self.data) + 1, 0)]
        outline.declarations.append(Declaration(FILE, "", 0))
        lines = self.data.rstrip().count(b"\n") + 1
        outline.places[0] = Place(0, len(self.data), 1, lines, doc=file_doc(self.original, outline.literals))
        for position, _, role, node, captures in found:
            while scopes[-1].end <= position:
                scopes.pop()
            if role not in ("comment", "string", "attribute"):
                getattr(self, f"_{role}")(node, captures)
        return outline

    def _note_literals(self, found: list[Match]) -> list[Literal]:
        literals, preambles, reached = self.outline.literals, [], 0
        for start, end, role, _, _ in found:
            if role in _SPANS and start >= reached:
                literal = Literal(start, -end, role in ("doc", "comment"))
                if role != "attribute":
                    literals.append(literal)
                    reached = literal.end
                if role in ("comment", "attribute"):
                    preambles.append(literal)
        return preambles

    def _text(self, captures: Captures, name: str) -> str:
        return self._text_of(captures[name][0]) if name in captures else ""

    def _text_of(self, node: Node) -> str:
        start = node.start_byte
        return self.data[start : min(node.end_byte, start + 4 * chains.LONGEST)].decode(errors="replace")

    def _chain(self, text: str) -> str:
        """With a local variable at its head replaced by what it is known to hold."""
        chain = chains.expression(text)
        head, joint, rest = chain.partition(JOINT)
        for scope in reversed(self._scopes):
            if scope.locals and head in scope.locals:
                known = scope.locals[head]
                return known + joint + rest if 0 < len(known) < chains.LONGEST else ""
        return chain

    def _declare(self, kind: str, name: str, value: str = "", **facts: object) -> int:
        scope = self._scopes[-1]
        common = {"owner": scope.owner, "private": scope.private} | facts
        self.outline.declarations.append(Declaration(kind, name, scope.index, value, **common))  # type: ignore[arg-type]
        return len(self.outline.declarations) - 1

    def _symbol(self, kind: str, name: str, node: Node, captures: Captures, **facts: object) -> _Scope:
        """Declares a symbol and enters it."""
        outer, body = self._scopes[-1], captures["body"][0] if "body" in captures else None
        if "name" in captures:
            self._named.add(captures["name"][0].start_byte)
        written = node.start_byte if outer.wrapper_start is None else max(outer.wrapper_start, outer.floor)
        start, doc = lead_in(self.data, written, outer.floor, self._preambles)
        outer.floor = end = node.end_byte
        heading = self._tokens.bare(
            node.start_byte, min(body.start_byte if body else end, node.start_byte + 4000)
        )
        trivial = self._trivial_body(body) if kind == FUNCTION else None
        line = node.start_point.row + 1 - self.data.count(b"\n", written, node.start_byte)
        index = self._declare(
            kind, name, chains.type_named(self._text(captures, "type")), defined=bool(body), **facts
        )
        signature = one_line(heading[:_LONGEST_SIGNATURE]).rstrip(";: ")
        self.outline.places[index] = Place(start, end, line, node.end_point.row + 1, signature, doc, trivial)
        self._scopes.append(
            _Scope(end, index, {} if kind == FUNCTION else None, outer.private, floor=node.start_byte)
        )
        return self._scopes[-1]

    def _trivial_body(self, body: Node | None) -> str | None:
        if body is None:
            return ""
        if body.descendant_count > 10 * _TRIVIAL_TOKENS:
            return None
        tokens = self._tokens.bare(body.start_byte, body.end_byte)
        return one_line(tokens) if len(tokens) <= _TRIVIAL_TOKENS and sum(map(len, tokens)) < 200 else None

    def _wrapper(self, node: Node, captures: Captures) -> None:
        outer = self._scopes[-1]
        start = node.start_byte if outer.wrapper_start is None else outer.wrapper_start
        self._scopes.append(
            _Scope(node.end_byte, outer.index, outer.locals, outer.private, outer.owner, start, outer.floor)
        )

    def _closure(self, node: Node, captures: Captures) -> None:
        outer = self._scopes[-1]
        self._scopes.append(_Scope(node.end_byte, outer.index, {}, outer.private))

    def _namespace(self, node: Node, captures: Captures) -> None:
        names = re.findall(r"\w+", self._text(captures, "name"))
        if not names:
            self._scopes.append(_Scope(node.end_byte, self._scopes[-1].index, private=True))
        for name in names:
            scope = self._symbol(NAMESPACE, name, node, captures)
            if "body" not in captures:  # a package, which holds the rest of the file
                scope.end = len(self.data)

    def _class(self, node: Node, captures: Captures) -> None:
        name, owner = self._qualified(self._text(captures, "name"))
        self._symbol(CLASS, name, node, captures, owner=owner)

    def _extension(self, node: Node, captures: Captures) -> None:
        owner = chains.type_named(self._text(captures, "type")) or "?"
        self._scopes.append(_Scope(node.end_byte, self._scopes[-1].index, owner=owner))

    def _function(self, node: Node, captures: Captures) -> None:
        name, owner = self._qualified(self._text(captures, "name"))
        owner = owner or chains.type_named(self._text(captures, "owner")) or self._scopes[-1].owner
        facts: dict[str, object] = {"owner": owner}
        if "parameters" in captures:
            facts |= zip(
                ("shape", "least", "most"), shape_of(captures["parameters"][0], self.data), strict=True
            )
        if self.language.family is Family.C:
            facts["private"] = self._is_static(node, captures["name"][0])
            if name.isupper() and "type" not in captures and self._holder() != CLASS and not owner:
                # A macro that writes the heading, as `TEST_F(Fixture, Name)` does.
                given = captures["parameters"][0]
                arguments = self._tokens.bare(given.start_byte, given.end_byte)
                name, facts["shape"] = name + one_line(arguments), ""
                facts["value_scope"] = arguments[1] if len(arguments) > 1 else ""
        fixture = str(facts.pop("value_scope", ""))
        self._symbol(FUNCTION, name, node, captures, **facts)
        if fixture:
            self._declare(ALIAS, WILDCARD, fixture)

    def _declaration(self, node: Node, captures: Captures) -> None:
        """C's, which declares a function or a variable."""
        name, parameters, value = unwrap(captures["declarator"][0])
        in_function = self._scopes[-1].locals is not None
        captures = {**captures, "name": [name]}
        if parameters and ("body" in captures or not in_function):
            is_macro_call = (
                "body" not in captures and "type" not in captures and self._text_of(name).isupper()
            )
            if not is_macro_call and self._text_of(name) not in ("if", "for", "while", "switch"):
                self._function(node, captures | {"parameters": [parameters]})
            return
        self._variable(node, captures | ({"value": [value]} if value else {}))
        arguments = parameters or (value if value and value.type == "argument_list" else None)
        if arguments and "type" in captures:  # `Lock guard(mutex);` calls a constructor
            self._call(node, {"callee": captures["type"], "arguments": [arguments]})

    def _parameter(self, node: Node, captures: Captures) -> None:
        if self._scopes[-1].locals is not None:
            self._variable(node, captures)

    def _variable(self, node: Node, captures: Captures) -> None:
        named = captures["name"][0] if "name" in captures else unwrap(captures["declarator"][0]).name
        if named.start_byte in self._named:
            return
        name, held, scope = self._text_of(named), self._held(captures), self._scopes[-1]
        if scope.locals is None:
            self._declare(VARIABLE, name, held, private=self._is_static(node, named))
        elif (
            held
            or name not in scope.locals
            or "type" in captures
            or self.language.family is not Family.PYTHON
        ):
            scope.locals[name] = held

    def _field(self, node: Node, captures: Captures) -> None:
        """`self.name = value`, in a method."""
        if held := self._held(captures):
            self._declare(VARIABLE, self._text(captures, "name"), held, owner=THIS)

    def _held(self, captures: Captures) -> str:
        if declared := chains.type_named(self._text(captures, "type")):
            return declared
        if "items" in captures:
            return (items := self._chain(self._text(captures, "items"))) and items + JOINT + INDEX
        return self._chain(self._text(captures, "value")) if "value" in captures else ""

    def _call(self, node: Node, captures: Captures) -> None:
        callee = captures["callee"][0]
        start = captures["receiver"][0].start_byte if "receiver" in captures else callee.start_byte
        if callee.end_byte - start > chains.LONGEST:
            return
        if chain := self._chain(self.data[start : callee.end_byte].decode(errors="replace")):
            count = -1
            if "arguments" in captures:
                given = captures["arguments"][0]
                count = given.named_child_count
                if (
                    b"/"
                    in self.data[given.start_byte : given.start_byte + 4000][
                        : given.end_byte - given.start_byte
                    ]
                ):
                    count -= sum(child.is_extra for child in given.named_children)
            if not chain.startswith(chains.TYPE) or JOINT in chain:  # else it calls a variable
                self.outline.calls.add(Call(self._scopes[-1].index, chain.removesuffix(JOINT + CALL), count))

    def _base(self, node: Node, captures: Captures) -> None:
        self._declare(BASE, "", chains.type_named(self._text_of(node)))

    def _alias(self, node: Node, captures: Captures) -> None:
        named = unwrap(captures["declarator"][0]).name if "declarator" in captures else None
        target = self._text(captures, "type")
        name = self._text_of(named) if named else self._text(captures, "name") or target.rpartition("::")[2]
        name = "default" if "default" in captures else name
        self._declare(ALIAS, WILDCARD if "all" in captures else name, chains.type_named(target))

    def _include(self, node: Node, captures: Captures) -> None:
        self._declare(IMPORT, "", imports.module_step(self._text_of(node)))

    def _import(self, node: Node, captures: Captures) -> None:
        family = self.language.family
        name = WILDCARD if "all" in captures else self._text(captures, "name")
        member = "default" if "default" in captures else self._text(captures, "member")
        if "name" in captures:
            self._named.add(captures["name"][0].start_byte)
        for bound, chain in imports.bindings(family, self._text(captures, "module"), member, name):
            self._declare(IMPORT, bound, chain, private=family in (Family.GO, Family.JAVA))

    def _use(self, node: Node, captures: Captures) -> None:
        for bound, chain in imports.use_tree(" ".join(self._tokens.bare(node.start_byte, node.end_byte))):
            self._declare(IMPORT, bound, chain)

    def _doc(self, node: Node, captures: Captures) -> None:
        places, index = self.outline.places, self._scopes[-1].index
        words = comment_words(self.data[node.start_byte : node.end_byte][:4000].rstrip())
        places[index] = places[index]._replace(doc=words)

    def _qualified(self, written: str) -> tuple[str, str]:
        """The name, and the chain of what stands before its last `::`."""
        scope, operator, sign = "".join(written.split()).partition("operator")
        if not (operator and (scope.endswith("::") or not scope) and not re.match(r"operator\w", written)):
            scope, operator, sign = scope + operator + sign, "", ""
        owner, _, name = chains.without_arguments(scope).rpartition("::")
        sign = "()" if sign.startswith("()") else sign.partition("(")[0]
        return name + operator + " " * sign[:1].isalpha() + sign, chains.expression(owner) if owner else ""

    def _holder(self) -> str:
        return self.outline.declarations[self._scopes[-1].index].kind

    def _is_static(self, node: Node, name: Node) -> bool:
        if self.language.family is not Family.C or self._holder() == CLASS:
            return False
        return self._scopes[-1].private or bool(_STATIC.search(self.data, node.start_byte, name.start_byte))
