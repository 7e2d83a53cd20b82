"""What a project's build files say about where includes and imports lead."""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

_INCLUDE_FLAG = re.compile(r"(?:-I|/I|-isystem|-iquote|-idirafter)(.*)", re.S)
_WORD = re.compile(r'(?:"[^"]*"|\S)+')  # shlex would take seconds, and eat Windows' backslashes
_GO_MODULE = re.compile(r"^module\s+\"?([^\s\"]+)", re.M)


@dataclass
class BuildFacts:
    include_paths: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by compiled file
    go_modules: dict[str, str] = field(default_factory=dict)  # folders, by module path


def go_module(text: str) -> str | None:
    found = _GO_MODULE.search(text)
    return found[1] if found else None


def include_paths(compile_commands: str, paths: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Relative to the source, wherever it was when the file was written. Raises ValueError for a bad file."""
    found: dict[str, tuple[str, ...]] = {}
    try:
        for entry in json.loads(compile_commands):
            directory = entry["directory"].replace("\\", "/")
            file = _absolute(directory, entry["file"])
            tails = (file[slash.end() :] for slash in re.finditer("^|/", file))
            if path := next((tail for tail in tails if tail in paths), None):
                root = file.removesuffix(path)
                arguments = entry.get("arguments") or [
                    word.replace('"', "") for word in _WORD.findall(entry["command"])
                ]
                folders = (_absolute(directory, folder) + "/" for folder in _include_flags(arguments))
                found[path] = tuple(
                    f.removeprefix(root).rstrip("/") for f in folders if f.startswith(root) or f == "./"
                )
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("not a list of compile commands") from error
    return found


def _absolute(directory: str, path: str) -> str:
    path = path.replace("\\", "/")
    return posixpath.normpath(path if path[1:3] == ":/" else posixpath.join(directory, path))


def _include_flags(arguments: list[str]) -> Iterator[str]:
    rest = iter(arguments)
    for argument in rest:
        if flag := _INCLUDE_FLAG.fullmatch(argument):
            yield flag[1] or next(rest, "")
