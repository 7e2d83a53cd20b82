"""The files whose symbols and edges may change when some files' declarations do.

The resolver reaches most declarations only by name. So a file is safe unless it uses a name whose
declarations changed, or the name of what stands for, holds, returns, extends or belongs to such a name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from noesis_assets.domain.reach import reach
from noesis_assets.parsing.chains import JOINT, MODULE
from noesis_assets.parsing.languages import Family, language_of
from noesis_assets.parsing.outline import BASE, CONSTRUCTORS, FUNCTION, IMPORT, NAMESPACE, Declaration

Files = Mapping[str, list[Declaration]]

_WORD = re.compile(r"[\w$]+")
_ANY = "*"  # in place of a word, for a declaration that is reached without being named
_MOST_WORDS = 2000


class Fallout(NamedTuple):
    paths: set[str]  # the files whose declarations are concerned
    pattern: str  # finds the calls that are concerned, in their stored text; empty if none can be


def fallout(before: Files, files: Files) -> Fallout | None:
    """`before` has the former declarations of the files that changed. None stands for every file."""
    changed = set()
    for path, old in before.items():
        was, now = _by_word(path, old), _by_word(path, files[path])
        changed |= {word for word in was.keys() | now.keys() if was.get(word) != now.get(word)}
    if not changed:
        return Fallout(set(), "")
    users = _users_by_word(files)
    words = reach(changed, lambda word: (w for p, d in users[word] for w in _reached_by(p, files[p], d)))
    if _ANY in words or len(words) > _MOST_WORDS:
        return None
    paths = {path for word in words for path, _ in users[word]} | set(_merging(files, words))
    return Fallout(paths, rf"(^|[^0-9A-Za-z_])({'|'.join(map(re.escape, words))})([^0-9A-Za-z_]|$)")


def _by_word(path: str, declarations: list[Declaration]) -> dict[str, list[Any]]:
    """Each with the declarations around it in place of its parent's index, which any insertion shifts."""
    placed: list[Any] = [()]
    found = defaultdict(list)
    for declared in declarations[1:]:
        placed.append((placed[declared.parent], declared._replace(parent=0)))
        for word in _reached_by(path, declarations, declared):
            found[word].append(placed[-1])
    return found


def _reached_by(path: str, declarations: list[Declaration], declared: Declaration) -> Iterator[str]:
    """The words by which other code gets to this declaration."""
    if declared.kind == BASE or declared.name in CONSTRUCTORS:
        its_class = "" if declared.owner else declarations[declared.parent].name
        yield from _WORD.findall(its_class) or [_ANY]
    if declared.kind == IMPORT and not declared.name:
        if _is_c(path):  # an include decides what is visible
            yield _ANY
    elif declared.kind == NAMESPACE or declared.name == "default":  # a package, or what a module exports
        yield _ANY
    elif declared.kind != BASE:
        yield from _WORD.findall(declared.name) or [_ANY]  # a wildcard has no word


def _users_by_word(files: Files) -> dict[str, list[tuple[str, Declaration]]]:
    @cache
    def words_in(value: str, owner: str) -> list[str]:
        """A module is found by its path, whatever is declared."""
        return _WORD.findall(f"{value.partition(JOINT)[2] if value.startswith(MODULE) else value} {owner}")

    users = defaultdict(list)
    for path, declarations in files.items():
        for declared in declarations:
            for word in words_in(declared.value, declared.owner):
                users[word].append((path, declared))
    return users


def _merging(files: Files, words: set[str]) -> Iterator[str]:
    """In C, a function's declaration and its definition become one symbol, by their name alone."""
    is_meant = cache(lambda name: not words.isdisjoint(_WORD.findall(name)))
    for path, declarations in files.items():
        if _is_c(path) and any(d.kind == FUNCTION and is_meant(d.name) for d in declarations):
            yield path


def _is_c(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.family is Family.C
