"""Running a language's query. docs/architecture.md lists the captures that a query file may use."""

from functools import cache
from importlib import import_module
from importlib.resources import files
from itertools import chain
from operator import itemgetter

import tree_sitter
from tree_sitter import Node

from noesis_assets.parsing.languages import Language

Captures = dict[str, list[Node]]
Match = tuple[int, int, str, Node, Captures]  # where it takes effect, minus its end, its role, its node

# Each pattern has one of these. Of those on the same node, the earlier is handled first.
_ROLES = """
    wrapper namespace class extension function declaration closure base alias macro include import use
    parameter variable field call doc comment string attribute
"""
_DEEPEST = 1000  # a query's time grows with the square of the depth, and only generated code nests further


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    package, _, function = language.grammar.partition(".")
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{package}"), function)())


@cache
def _query(language: Language) -> tree_sitter.Query:
    folder = files(__package__) / "queries"
    text = "\n".join((folder / f"{name}.scm").read_text() for name in language.queries.split())
    return tree_sitter.Query(grammar_of(language), text)


def matches(data: bytes, language: Language) -> list[Match]:
    """In the order of the text, outer before inner. A variable comes after the value that it is given."""
    root = tree_sitter.Parser(grammar_of(language)).parse(data).root_node
    cursor = tree_sitter.QueryCursor(_query(language))
    cursor.set_max_start_depth(_DEEPEST)
    by_role: dict[str, list[Match]] = {role: [] for role in _ROLES.split()}
    roles: dict[int, str] = {}
    for pattern, captures in cursor.matches(root):
        role = roles.get(pattern) or roles.setdefault(pattern, next(filter(captures.__contains__, by_role)))
        node = captures[role][0]
        start = (
            captures["value"][0].end_byte - 1 if "value" in captures and role != "macro" else node.start_byte
        )
        by_role[role].append((start, -node.end_byte, role, node, captures))
    return sorted(chain.from_iterable(by_role.values()), key=itemgetter(0, 1))
