"""The files that an include or an import means, by each language's rules."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from noesis_assets.graph.build_files import BuildFacts
from noesis_assets.graph.entities import Unit, nearest
from noesis_assets.parsing.languages import Family

_SCRIPT_SUFFIXES = ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts")
_COMPILED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
_CRATE_ROOTS = ("lib.rs", "main.rs")


def _join(*parts: str) -> str:
    joined = posixpath.normpath(posixpath.join(*parts))
    return "" if joined == "." else joined


class Modules:
    def __init__(self, units: dict[str, Unit], facts: BuildFacts) -> None:
        self._units = units
        self._facts = facts
        self._by_name: dict[str, list[str]] = defaultdict(list)  # files and folders, by their last part
        self._by_folder: dict[str, list[Unit]] = defaultdict(list)
        for path in sorted({above for file in units for above in _upwards(file)}):
            self._by_name[posixpath.basename(path)].append(path)
        for unit in units.values():
            self._by_folder[unit.folder].append(unit)
        self._all_include_paths = sorted({path for paths in facts.include_paths.values() for path in paths})

    def find(self, unit: Unit, module: str) -> Unit | None:
        """For a Go package, one of its files."""
        match unit.language.family:
            case Family.C:
                return self._header(unit, module)
            case Family.PYTHON:
                return self._python_module(unit, module)
            case Family.JAVASCRIPT:
                return self._script(unit, module)
            case Family.GO:
                return self._go_package(unit, module)
            case Family.RUST:
                return self._rust_module(unit, module)
        return None

    def files_of(self, unit: Unit, module: str) -> list[Unit]:
        found = self.find(unit, module)
        return (
            [] if not found else self._package_files(found) if unit.language.family is Family.GO else [found]
        )

    def is_found_unnamed(self, path: str) -> bool:
        """Whether this file can decide what a name leads to that is neither its own nor an import's."""
        is_above_others = path.endswith(".rs") and bool(self._ending_in(path.removesuffix(".rs")))
        return is_above_others or posixpath.basename(path) in ("__init__.py", "mod.rs", *_CRATE_ROOTS)

    def can_link(self, caller: Unit, callee: Unit) -> bool:
        """What is compiled calls nothing in a file that the build leaves out, such as another port's."""
        compiled = self._facts.include_paths
        is_left_out = callee.path not in compiled and callee.path.endswith(_COMPILED_SUFFIXES)
        return not (is_left_out and caller.path in compiled)

    def submodule(self, package: Unit, name: str) -> Unit | None:
        is_package = package.path.rpartition("/")[2] == "__init__.py"
        return self._python_file(_join(package.folder, name)) if is_package else None

    def _package_files(self, unit: Unit) -> list[Unit]:
        """Those that importing a Go package brings in."""
        return [
            u
            for u in self._by_folder[unit.folder]
            if u.path.endswith(".go") and not u.path.endswith("_test.go")
        ]

    def _first(self, paths: Iterable[str]) -> Unit | None:
        return next((self._units[path] for path in paths if path in self._units), None)

    def _ending_in(self, tail: str) -> list[str]:
        return [
            path
            for path in self._by_name.get(posixpath.basename(tail), ())
            if f"/{path}".endswith(f"/{tail}")
        ]

    def _sole(self, unit: Unit, paths: Iterable[str]) -> Unit | None:
        found = nearest(unit.path, ((path, self._units[path]) for path in set(paths) if path in self._units))
        return found[0] if len(found) == 1 else None

    def _header(self, unit: Unit, name: str) -> Unit | None:
        own = self._facts.include_paths.get(unit.path, ())
        return (
            self._first(_join(folder, name) for folder in (unit.folder, *own))
            or self._sole(unit, (_join(folder, name) for folder in self._all_include_paths))
            or self._sole(unit, self._ending_in(name))
        )

    def _python_file(self, stem: str) -> Unit | None:
        return self._first((_join(stem, "__init__.py"), f"{stem}.py"))

    def _python_module(self, unit: Unit, module: str) -> Unit | None:
        tail = module.lstrip(".").replace(".", "/")
        if dots := len(module) - len(module.lstrip(".")):
            return self._python_file(_join(unit.folder, *[".."] * (dots - 1), tail))
        # It starts in a folder that is no package: `import json` never means mypackage/json.py.
        stems = [*self._ending_in(tail), *(path[:-3] for path in self._ending_in(f"{tail}.py"))]
        found = [
            file.path
            for stem in stems
            if (stem == tail or f"{stem.removesuffix(tail)}__init__.py" not in self._units)
            and (file := self._python_file(stem))
        ]
        if not found and "__init__.py" in self._units and "/" in tail:  # the source is itself the package
            return self._python_file(tail.partition("/")[2])
        return self._sole(unit, found)

    def _script(self, unit: Unit, module: str) -> Unit | None:
        if not module.startswith("."):
            return None
        path = _join(unit.folder, module)
        stems = path, re.sub(r"\.[cm]?jsx?$", "", path), _join(path, "index")
        return self._first([path, *(f"{stem}.{suffix}" for stem in stems for suffix in _SCRIPT_SUFFIXES)])

    def _go_package(self, unit: Unit, module: str) -> Unit | None:
        known = self._facts.go_modules
        prefixes = list(_upwards(module))
        if known:
            folders = [
                _join(known[prefix], module[len(prefix) + 1 :]) for prefix in prefixes if prefix in known
            ]
        else:
            folders = [module[len(prefix) + 1 :] for prefix in reversed(prefixes[1:])]
        files = (
            file
            for folder in folders
            for any_file in self._by_folder.get(folder, ())[:1]
            for file in self._package_files(any_file)
        )
        return next(files, None)

    def _rust_module(self, unit: Unit, name: str) -> Unit | None:
        """Takes the name in `mod name;`, `crate`, `super`, or `::name` for another crate."""
        is_index = posixpath.basename(unit.path) in ("mod.rs", *_CRATE_ROOTS)
        own = unit.folder if is_index else unit.path.removesuffix(".rs")
        if name == "crate":
            return self._first(
                _join(up, root) for up in (*_upwards(unit.folder), "") for root in _CRATE_ROOTS
            )
        if name == "super":
            above = posixpath.dirname(own)
            return self._first([f"{above}.rs", *(_join(above, file) for file in ("mod.rs", *_CRATE_ROOTS))])
        if name.startswith("::"):
            folders = {name[2:], name[2:].replace("_", "-")}
            return self._sole(unit, (path for f in folders for path in self._ending_in(f"{f}/src/lib.rs")))
        return self._first(
            _join(folder, file) for folder in (own, unit.folder) for file in (f"{name}.rs", f"{name}/mod.rs")
        )


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
