"""The files whose symbols and edges may change when declarations or files come, go or change.

The resolver reaches most declarations only by name. So a file is safe unless it uses a name whose
declarations changed, or the name of what stands for, holds, returns, extends or belongs to such a name.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from noesis_assets.domain.reach import reach
from noesis_assets.graph.build_files import BuildFacts
from noesis_assets.graph.entities import shared_root
from noesis_assets.graph.revision import Files, Revision, module_in
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import BASE, CONSTRUCTORS, FILE, FUNCTION, IMPORT, NAMESPACE, Declaration

_WORD = re.compile(r"[\w$]+")
_ANY = "*"  # in place of a word, for what is reached without being named
_MOST_WORDS = 2000


class Fallout(NamedTuple):
    paths: set[str]  # the files whose declarations are concerned
    pattern: str  # finds the calls that are concerned, in their stored text; empty if none can be


def fallout(before: Files, after: Files, facts: BuildFacts) -> Fallout | None:
    """None stands for every file."""
    if before == after:
        return Fallout(set(), "")
    old, new = Revision(before, facts), Revision(after, facts)
    kept, unpaired = before.keys() & after.keys(), before.keys() ^ after.keys()
    edited = {path for path in kept if before[path] != after[path]}
    if any(old.namespaces([path]) != new.namespaces([path]) for path in edited):
        return None
    if unpaired and old.namespaces(before) != new.namespaces(after):
        return None
    changed = {word for path in edited for word in _edited_words(old, new, path)}
    changed.update(word for path in unpaired for word in _file_words(new if path in after else old, path))
    paths = set()
    for path in kept if unpaired else ():
        for declared in after[path]:
            if module_in(declared) and old.meant_by(path, declared) != new.meant_by(path, declared):
                paths.add(path)
                changed.update(_reached_by(new, path, declared))
    for header in {other for path in edited | paths for other in old.visible(path) ^ new.visible(path)}:
        changed.update(_top_level_words(new if header in after else old, header))
    users = _users_by_word(after)
    words = reach(changed, lambda word: (w for user in users[word] for w in _reached_by(new, *user)))
    if _ANY in words or len(words) > _MOST_WORDS:
        return None
    paths.update(_merging(new, words), (path for word in words for path, _ in users[word]))
    return Fallout(paths, _pattern(words) if words else "")


def _edited_words(old: Revision, new: Revision, path: str) -> Iterator[str]:
    was, now = _by_word(old, path), _by_word(new, path)
    return (word for word in was.keys() | now.keys() if was.get(word) != now.get(word))


def _file_words(revision: Revision, path: str) -> Iterator[str]:
    """The words by which other code gets into a file that came or went, other than through an import."""
    stem, unit = posixpath.splitext(posixpath.basename(path))[0], revision.units[path]
    yield from [_ANY] if revision.modules.is_found_unnamed(path) else _WORD.findall(stem)
    for declared in revision.files[path]:
        if declared.owner or (shared_root(unit) and not (declared.kind == IMPORT and declared.private)):
            yield from _reached_by(revision, path, declared)


def _by_word(revision: Revision, path: str) -> dict[str, list[tuple[Declaration, ...]]]:
    found = defaultdict(list)
    for declared, placed in revision.placed(path):
        for word in _reached_by(revision, path, declared):
            found[word].append(placed)
    return found


def _reached_by(revision: Revision, path: str, declared: Declaration) -> Iterator[str]:
    """The words by which other code gets to this declaration."""
    if declared.kind == BASE or declared.name in CONSTRUCTORS:
        its_class = "" if declared.owner else revision.files[path][declared.parent].name
        yield from _WORD.findall(its_class) or [_ANY]
    if declared.name == "default":  # what calling its module calls
        yield _ANY
    elif declared.name and not (declared.kind == NAMESPACE and shared_root(revision.units[path])):
        yield from _WORD.findall(declared.name) or [_ANY]  # a wildcard has no word


def _top_level_words(revision: Revision, header: str) -> Iterator[str]:
    """Including a header makes these visible. A class's members are as visible as it is."""
    declarations = revision.files[header]
    for declared in declarations:
        if declarations[declared.parent].kind in (FILE, NAMESPACE):
            yield from _reached_by(revision, header, declared)


def _users_by_word(files: Files) -> dict[str, list[tuple[str, Declaration]]]:
    words_in = cache(_WORD.findall)
    users = defaultdict(list)
    for path, declarations in files.items():
        for declared in declarations:
            if declared.value or declared.owner:
                chain = declared.value.removeprefix(module_in(declared))  # which is found by its path
                for word in words_in(f"{chain} {declared.owner}"):
                    users[word].append((path, declared))
    return users


def _merging(revision: Revision, words: set[str]) -> Iterator[str]:
    """In C, a function's declaration and its definition become one symbol, by their name alone."""
    is_meant = cache(lambda name: not words.isdisjoint(_WORD.findall(name)))
    for path, unit in revision.units.items():
        functions = (declared.name for declared in revision.files[path] if declared.kind == FUNCTION)
        if unit.language.family is Family.C and any(map(is_meant, functions)):
            yield path


def _pattern(words: set[str]) -> str:
    return rf"(^|[^0-9A-Za-z_])({'|'.join(map(re.escape, words))})([^0-9A-Za-z_]|$)"
