"""Turning a query's matches into an outline, in one pass. Each role has a function here."""

import re
from collections.abc import Callable

from tree_sitter import Node

from noesis_assets.parsing import chains, imports
from noesis_assets.parsing.builder import Builder, Scope
from noesis_assets.parsing.chains import INDEX, JOINT, SUPER, THIS, TYPE
from noesis_assets.parsing.declarators import qualified, shape_of, unwrap
from noesis_assets.parsing.languages import Family, Language
from noesis_assets.parsing.macros import macro_calls, without_macros
from noesis_assets.parsing.matches import Captures, matches
from noesis_assets.parsing.outline import (
    ALIAS,
    BASE,
    CLASS,
    FUNCTION,
    IMPORT,
    MACRO,
    NAMESPACE,
    VARIABLE,
    WILDCARD,
    Declaration,
    Outline,
)
from noesis_assets.parsing.places import LONGEST_DOC
from noesis_assets.parsing.tokens import comment_words, one_line

_STATIC = re.compile(rb"\bstatic\b")
_KEYWORDS = {"if", "for", "while", "switch"}  # which pass for functions after a parse error


def outline_of(text: str, language: Language) -> Outline:
    original = text.encode()
    data = without_macros(original) if language.family is Family.C else original
    found = matches(data, language)
    builder = Builder(data, original, language, found)
    scopes = builder.scopes
    for position, _, role, node, captures in found:
        if handle := _HANDLERS.get(role):
            while scopes[-1].end <= position:
                scopes.pop()
            handle(builder, node, captures)
    return builder.outline


def _wrapper(at: Builder, node: Node, captures: Captures) -> None:
    outer = at.scopes[-1]
    start = node.start_byte if outer.wrapper_start is None else outer.wrapper_start
    at.scopes.append(
        Scope(node.end_byte, outer.index, outer.locals, outer.private, outer.owner, start, outer.floor)
    )


def _closure(at: Builder, node: Node, captures: Captures) -> None:
    at.scopes.append(Scope(node.end_byte, at.scopes[-1].index, {}, at.scopes[-1].private))


def _extension(at: Builder, node: Node, captures: Captures) -> None:
    owner = chains.type_named(at.text(captures, "type")) or "?"
    at.scopes.append(Scope(node.end_byte, at.scopes[-1].index, owner=owner))


def _namespace(at: Builder, node: Node, captures: Captures) -> None:
    names = re.findall(r"\w+", at.text(captures, "name"))
    if not names:
        at.scopes.append(Scope(node.end_byte, at.scopes[-1].index, private=True))
    for name in names:
        scope = at.open_symbol(NAMESPACE, name, node, captures)
        if "body" not in captures:  # a package, which holds the rest of the file
            scope.end = len(at.data)


def _class(at: Builder, node: Node, captures: Captures) -> None:
    name, owner = qualified(at.text(captures, "name"))
    at.open_symbol(CLASS, name, node, captures, owner)


def _function(at: Builder, node: Node, captures: Captures) -> None:
    name, owner = qualified(at.text(captures, "name"))
    owner = owner or chains.type_named(at.text(captures, "owner"))
    if (at.family, owner, name) == (Family.JAVASCRIPT, ":module", "exports"):
        name, owner = "default", ":exports"
    shape = shape_of(captures["parameters"][0], at.data) if "parameters" in captures else ("", 0, 0)
    at.open_symbol(FUNCTION, name, node, captures, owner, _is_static(at, node, captures["name"][0]), shape)


def _declaration(at: Builder, node: Node, captures: Captures) -> None:
    """C's, which declares a function or a variable."""
    named, parameters, value = unwrap(captures["declarator"][0])
    captures["name"] = [named]
    if parameters and ("body" in captures or at.scopes[-1].locals is None):
        name, holder = at.text_of(named), at.outline.declarations[at.scopes[-1].index]
        if name.isupper() and name.isidentifier() and "type" not in captures and name != holder.name:
            _heading_by_macro(at, node, captures, name, parameters)
        elif name not in _KEYWORDS:
            _function(at, node, captures | {"parameters": [parameters]})
        return
    if value:
        captures["value"] = [value]
    _variable(at, node, captures)
    arguments = parameters or (value if value and value.type == "argument_list" else None)
    if arguments and "type" in captures:  # `Lock guard(mutex);` calls a constructor
        _call(at, captures["type"][0], {"arguments": [arguments]})


def _heading_by_macro(at: Builder, node: Node, captures: Captures, macro: str, parameters: Node) -> None:
    """As in `TEST_F(Fixture, Name) { ... }`, whose body sees the members of the fixture."""
    if "body" in captures:
        arguments = at.tokens.bare(*parameters.byte_range)
        at.open_symbol(FUNCTION, macro + one_line(arguments), node, captures)
        at.declare(ALIAS, WILDCARD, chains.expression("".join(arguments[1:2])))


def _parameter(at: Builder, node: Node, captures: Captures) -> None:
    if at.scopes[-1].locals is not None:
        _variable(at, node, captures)


def _variable(at: Builder, node: Node, captures: Captures) -> None:
    named = captures["name"][0] if "name" in captures else unwrap(captures["declarator"][0]).name
    if named.start_byte not in at.named:
        held, local = _held(at, captures), at.scopes[-1].locals
        if local is None:
            at.declare(VARIABLE, at.text_of(named), held, private=_is_static(at, node, named))
        else:
            local[at.text_of(named)] = held


def _field(at: Builder, node: Node, captures: Captures) -> None:
    """`self.name = value`, in a method."""
    if held := _held(at, captures):
        at.declare(VARIABLE, at.text(captures, "name"), held, THIS)


def _held(at: Builder, captures: Captures) -> str:
    if "type" in captures and (declared := chains.type_named(at.text_of(captures["type"][0]))):
        return declared
    held = at.chain(at.text_of(captures["value"][0])) if "value" in captures else ""
    return held + JOINT + INDEX if held and "items" in captures else held


def _call(at: Builder, callee: Node, captures: Captures) -> None:
    start, end = callee.byte_range
    if "receiver" in captures:
        start = captures["receiver"][0].start_byte
    chain = at.chain(at.data[start:end].decode(errors="replace")) if end - start <= chains.LONGEST else ""
    if not chain or (chain[0] == TYPE and JOINT not in chain):  # it calls a variable
        return
    if chain == SUPER and at.family is Family.PYTHON:  # that only names the base
        return
    count = 0
    if "arguments" in captures:
        given = captures["arguments"][0]
        count = given.named_child_count
        if count and at.data.find(b"/", *given.byte_range) >= 0:
            count -= sum(child.is_extra for child in given.named_children)
    at.outline.calls.add((at.scopes[-1].index, chain, count))


def _base(at: Builder, node: Node, captures: Captures) -> None:
    at.declare(BASE, "", chains.type_named(at.text_of(node)))


def _alias(at: Builder, node: Node, captures: Captures) -> None:
    target = at.text(captures, "type")
    if "declarator" in captures:
        name = at.text_of(unwrap(captures["declarator"][0]).name)
    else:
        name = _bound_name(at, captures) or (
            "default" if "default" in captures else target.rpartition("::")[2]
        )
    is_export = at.family is Family.JAVASCRIPT and target.isidentifier()  # which may be of a function
    at.declare(ALIAS, name, target if is_export else chains.type_named(target))


def _macro(at: Builder, node: Node, captures: Captures) -> None:
    names = macro_calls(at.text(captures, "value"), at.text(captures, "parameters"))
    if names or "parameters" in captures:
        at.outline.declarations.append(Declaration(MACRO, at.text(captures, "name"), 0, JOINT.join(names)))


def _include(at: Builder, node: Node, captures: Captures) -> None:
    at.declare(IMPORT, "", imports.module_step(at.text_of(node)))


def _import(at: Builder, node: Node, captures: Captures) -> None:
    member = "default" if "default" in captures else at.text(captures, "member")
    if "name" in captures:
        at.named.add(captures["name"][0].start_byte)
    for name, chain in imports.bindings(
        at.family, at.text(captures, "module"), member, _bound_name(at, captures)
    ):
        at.declare(IMPORT, name, chain, private=at.family in (Family.GO, Family.JAVA))


def _use(at: Builder, node: Node, captures: Captures) -> None:
    for name, chain in imports.use_tree(" ".join(at.tokens.bare(*node.byte_range))):
        at.declare(IMPORT, name, chain)


def _doc(at: Builder, node: Node, captures: Captures) -> None:
    places, index = at.outline.places, at.scopes[-1].index
    places[index] = places[index]._replace(doc=comment_words(node.text or b"")[:LONGEST_DOC])


def _bound_name(at: Builder, captures: Captures) -> str:
    return WILDCARD if "all" in captures else at.text(captures, "name")


def _is_static(at: Builder, node: Node, name: Node) -> bool:
    is_free = at.family is Family.C and at.outline.declarations[at.scopes[-1].index].kind != CLASS
    return is_free and bool(_STATIC.search(at.data, node.start_byte, name.start_byte))


_HANDLERS: dict[str, Callable[[Builder, Node, Captures], None]] = {
    handler.__name__.lstrip("_"): handler
    for group in (
        (_wrapper, _closure, _extension, _namespace, _class, _function, _declaration, _base, _doc),
        (_parameter, _variable, _field, _call, _alias, _macro, _include, _import, _use),
    )
    for handler in group
}
