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

IGNORE_FILES = (".gitignore", ".noesisignore")  # the later one wins


@dataclass(frozen=True)
class Ignores:
    """The ignore files that apply in one folder, the one that decides first at the front."""

    layers: tuple[tuple[str, str, GitIgnoreSpec], ...] = ()  # the file's name, its folder with a slash, rules

    def entering(self, folder: str, names: Collection[str] = IGNORE_FILES) -> "Ignores":
        """These rules under those of `folder`. Raises OSError if one of its ignore files cannot be read."""
        layers = self.layers
        for name in IGNORE_FILES:
            if name in names and (file := Path(folder, name)).is_file():
                text = decode(file.read_bytes())
                if text is None:
                    raise OSError(errno.EINVAL, f"its {name} is not text")
                rules = GitIgnoreSpec.from_lines(filter(_is_valid, text.split("\n")))
                layers = ((name, os.path.join(folder, ""), rules), *layers)
        return Ignores(layers)

    def ignored_by(self, absolute: str, is_folder: bool) -> str | None:
        """The name of the ignore file that leaves this entry out."""
        for name, folder, rules in self.layers:
            verdict = rules.check_file(absolute[len(folder) :] + ("/" if is_folder else "")).include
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
        ignores = ignores.entering(str(chain[depth]))
        if ignores.ignored_by(str(chain[depth - 1]), is_folder=True):
            return Ignores()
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
    except (ValueError, re.error):
        return False
    return True
