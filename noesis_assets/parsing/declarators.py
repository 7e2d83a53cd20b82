"""The parts of a heading that no query can pick out: C's declarators, names and parameter lists."""

import re
from typing import NamedTuple

from tree_sitter import Node

from noesis_assets.parsing import chains

_WRAPPED = {"reference_declarator", "parenthesized_declarator", "attributed_declarator"}
_ANY_NUMBER = 999
_OPERATOR = re.compile(r"\boperator\b")
_LAYOUT = re.compile(r"\s+|\bconst\b|\w+::")


class Declared(NamedTuple):
    name: Node
    parameters: Node | None  # None for a variable, even one that points to a function
    value: Node | None


def unwrap(node: Node) -> Declared:
    parameters, value = None, node.child_by_field_name("value")
    while True:
        kind = node.type
        if kind == "function_declarator":
            parameters = node.child_by_field_name("parameters")
        elif kind == "pointer_declarator":
            parameters = None
        elif kind == "operator_cast":
            return Declared(node, node, None)
        inner = node.named_child(0) if kind in _WRAPPED else node.child_by_field_name("declarator")
        if inner is None:
            return Declared(node, parameters, value)
        node = inner


def qualified(written: str) -> tuple[str, str]:
    """The name, and the chain of what stands before its last `::`."""
    if written.isidentifier():
        return written, ""
    scope, operator = "".join(written.split()), ""
    if found := _OPERATOR.search(written):
        sign = "".join(written[found.end() :].split())
        sign = "()" if sign.startswith("()") else sign.partition("(")[0]
        scope, operator = (
            "".join(written[: found.start()].split()),
            "operator" + " " * sign[:1].isalpha() + sign,
        )
    owner, _, name = chains.without_arguments(scope).rpartition("::")
    return name + operator, chains.expression(owner) if owner else ""


def shape_of(parameters: Node, data: bytes) -> tuple[str, int, int]:
    """The parameters' types, and the least and most arguments that they take."""
    types, least, most = [], 0, 0
    for parameter in parameters.children:
        kind = parameter.type
        if kind == "..." or "variadic" in kind or "spread" in kind:
            most = _ANY_NUMBER
        elif kind.endswith(("parameter", "parameter_declaration")):
            given = parameter.child_by_field_name("type") or parameter
            marks = data[given.end_byte : parameter.end_byte].partition(b"=")[0]
            name = _LAYOUT.sub("", data[given.start_byte : given.end_byte].decode(errors="replace"))
            types.append(name + "*" * (marks.count(b"*") + marks.count(b"[")) + "&" * marks.count(b"&"))
            least += not kind.startswith("optional")
    if types == ["void"]:
        types, least = [], 0
    is_const = data[parameters.end_byte : parameters.end_byte + 200].lstrip().startswith(b"const")
    return ",".join(types) + " const" * is_const, least, most or len(types)
