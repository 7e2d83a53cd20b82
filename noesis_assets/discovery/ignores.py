"""The rules of .gitignore and .noesisignore files, as git applies them."""

import errno
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from noesis_assets.domain.errors import UsageError
from noesis_assets.reading.decoding import decode

NOESIS_IGNORE = ".noesisignore"
IGNORE_FILES = (".gitignore", NOESIS_IGNORE)  # the later one wins


@dataclass(frozen=True)
class Ignores:
    """The ignore files that apply in one folder, the one that decides first at the front."""

    layers: tuple[
        tuple[str, int, GitIgnoreSpec], ...
    ] = ()  # the file's name, the length of its folder, rules
    root: str = ""  # the source's root, with a slash, as seen from the highest folder that has a say

    def under(self, name: str, folder: str, content: bytes) -> Ignores:
        """These rules under those of one more ignore file. Raises OSError if that is not text."""
        text = decode(content)
        if text is None:
            raise OSError(errno.EINVAL, f"its {name} is not text")
        rules = GitIgnoreSpec.from_lines(filter(_is_valid, text.split("\n")))
        return Ignores(((name, len(self.root + os.path.join(folder, "")), rules), *self.layers), self.root)

    def entering_folder(self, folder: str, on_disk: Path, names: Collection[str] = IGNORE_FILES) -> Ignores:
        ignores = self
        for name in IGNORE_FILES:
            if name in names and (on_disk / name).is_file():
                ignores = ignores.under(name, folder, (on_disk / name).read_bytes())
        return ignores

    def ignored_by(self, path: str, is_folder: bool) -> str | None:
        """The name of the ignore file that leaves this entry out."""
        for name, start, rules in self.layers:
            verdict = rules.check_file(f"{self.root}{path}{'/' if is_folder else ''}"[start:]).include
            if verdict is not None:
                return name if verdict else None
        return None


def inherited_by(root: Path) -> Ignores:
    """The rules that the enclosing git repository lays on `root`.

    A root that they ignore as a whole was chosen on purpose, and inherits nothing.
    """
    chain = [root, *root.parents]
    top = next((depth for depth, folder in enumerate(chain) if os.path.exists(folder / ".git")), 0)
    ignores = Ignores()
    for depth in range(top, 0, -1):
        ignores, below = ignores.entering_folder("", chain[depth]), chain[depth - 1].name
        if ignores.ignored_by(below, is_folder=True):
            return Ignores()
        ignores = Ignores(ignores.layers, f"{ignores.root}{below}/")
    return ignores


def glob_set(globs: Iterable[str]) -> GitIgnoreSpec:
    """A user's globs in .gitignore syntax. Unlike in an ignore file, a malformed one is an error."""
    for glob in globs:
        if not _is_valid(glob):
            raise UsageError(f"{glob!r} is not a valid glob.")
    return GitIgnoreSpec.from_lines(globs)


def _is_valid(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except ValueError, re.error:
        return False
    return True
