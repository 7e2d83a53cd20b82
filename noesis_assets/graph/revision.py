"""A source's declarations at one time, with what can be told of them without linking."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property

from noesis_assets.domain.reach import reach
from noesis_assets.graph.build_files import BuildFacts
from noesis_assets.graph.entities import shared_root, units_of
from noesis_assets.graph.modules import Modules
from noesis_assets.parsing.chains import JOINT, MODULE
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import IMPORT, NAMESPACE, Declaration

Files = Mapping[str, list[Declaration]]


def module_in(declared: Declaration) -> str:
    """The first step of its chain, if that is a module."""
    return declared.value.partition(JOINT)[0] if declared.value.startswith(MODULE) else ""


class Revision:
    def __init__(self, files: Files, facts: BuildFacts) -> None:
        self.files = files
        self.units = units_of(files)
        self._facts = facts
        self._includes = cache(self._included)

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.units, self._facts)

    def placed(self, path: str) -> Iterator[tuple[Declaration, tuple[Declaration, ...]]]:
        """Each also in a form that no insertion shifts: after those around it, with no parent's index."""
        places: list[tuple[Declaration, ...]] = [()]
        for declared in self.files[path][1:]:
            places.append((*places[declared.parent], declared._replace(parent=0)))
            yield declared, places[-1]

    def namespaces(self, paths: Iterable[str]) -> dict[object, str]:
        """Those that files may share, each with the first of these to open it, where its symbol is."""
        first: dict[object, str] = {}
        for path in sorted(paths):
            if root := shared_root(self.units[path]):
                for declared in self.files[path]:
                    if declared.kind == NAMESPACE:
                        first.setdefault((root, *self._names_around(path, declared)), path)
        return first

    def meant_by(self, path: str, declared: Declaration) -> list[str]:
        """The files of the module that it imports."""
        return [unit.path for unit in self.modules.files_of(self.units[path], module_in(declared)[1:])]

    def visible(self, path: str) -> set[str]:
        """For a file in C, all that it includes."""
        return reach([path], self._includes) if self.units[path].language.family is Family.C else set()

    def _included(self, path: str) -> list[str]:
        return [found for d in self.files[path] if d.kind == IMPORT for found in self.meant_by(path, d)]

    def _names_around(self, path: str, declared: Declaration) -> Iterator[str]:
        yield declared.name
        while declared.parent:
            declared = self.files[path][declared.parent]
            yield declared.name
