"""A source's symbols and edges."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from noesis_assets.domain.hashing import digest
from noesis_assets.graph.build_files import BuildFacts
from noesis_assets.graph.calls import callees
from noesis_assets.graph.entities import Entity, Unit, units_of
from noesis_assets.graph.linking import Linker
from noesis_assets.graph.modules import Modules
from noesis_assets.graph.resolver import Resolver
from noesis_assets.parsing.chains import JOINT, MODULE
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import BASE, FILE, IMPORT, NAMESPACE, SYMBOL_KINDS, Call, Declaration

CONTAINS, CALLS, INHERITS, INCLUDES, IMPORTS = "contains", "calls", "inherits", "includes", "imports"


class Symbol(NamedTuple):
    symbol_id: str
    kind: str
    name: str
    sites: list[tuple[str, int]]  # paths and declarations: its definition first, then the others


class Edge(NamedTuple):
    from_id: str
    to_id: str
    kind: str


def file_id(source: str, path: str) -> str:
    return digest(source, path)


class Graph:
    """It depends on the files' declarations alone. A file's edges also depend on that file's calls."""

    def __init__(self, source: str, files: dict[str, list[Declaration]], facts: BuildFacts) -> None:
        self._source = source
        self._units = units_of(files)
        self._resolver = Resolver(Modules(self._units, facts))
        linker = Linker(self._resolver)
        for path, unit in self._units.items():
            linker.add(unit, files[path])
        linker.finish()
        self._merged = linker.merged
        self._own_symbols: dict[Unit, dict[Entity, Symbol]] = {}

    def symbols_in(self, paths: Container[str]) -> Iterator[Symbol]:
        """Those that these files define or declare."""
        for path, unit in self._units.items():
            if path in paths:
                yield Symbol(self._file_id(unit), FILE, path, [(path, 0)])
                yield from self._symbols_of(unit).values()
            elif any(other.unit.path in paths for entity in unit.entities for other in entity.declarations):
                yield from (s for s in self._symbols_of(unit).values() if any(p in paths for p, _ in s.sites))

    def edges_of(self, path: str, calls: Iterable[Call]) -> set[Edge]:
        """Those that this file's code gives rise to."""
        unit = self._units[path]
        edges = set(self._structure(unit))
        for caller, chain, arguments in calls:
            scope = unit.entities[caller]
            from_id = self._id(scope) if scope.kind != FILE and scope.unit is unit else self._file_id(unit)
            for callee in callees(self._resolver, chain, arguments, scope, unit) if from_id else ():
                edges.add(Edge(from_id, self._id(self._merged.get(callee, callee)), CALLS))
        return edges

    def _id(self, entity: Entity | None) -> str:
        """Empty for what is no symbol."""
        symbol = entity and self._symbols_of(entity.unit).get(entity)
        return symbol.symbol_id if symbol else ""

    def _file_id(self, unit: Unit) -> str:
        return file_id(self._source, unit.path)

    def _symbols_of(self, unit: Unit) -> dict[Entity, Symbol]:
        """Made when they are first asked for, since an edit needs few files' symbols."""
        if (symbols := self._own_symbols.get(unit)) is not None:
            return symbols
        symbols = self._own_symbols[unit] = {}
        repeats: Counter[tuple[str, str, str]] = Counter()
        for index, entity in enumerate(unit.entities):
            is_own = index and entity.unit is unit and entity.index == index
            if is_own and entity.kind in SYMBOL_KINDS and entity not in self._merged:
                key = entity.kind, _qualified_name(entity), entity.declared.shape
                repeats[key] += 1
                sites = [(site.unit.path, site.index) for site in (entity, *entity.declarations)]
                symbol_id = digest(self._source, unit.path, *key, repeats[key])
                symbols[entity] = Symbol(symbol_id, entity.kind, key[1], sites)
        return symbols

    def _structure(self, unit: Unit) -> Iterator[Edge]:
        own_id = self._file_id(unit)
        for entity in unit.entities[1:]:
            parent, outer = entity.parent, self._id(entity.parent)
            if inner := self._id(entity):
                if outer and entity.unit is unit:
                    yield Edge(outer, inner, CONTAINS)
                if not (outer and parent) or parent.unit is not unit or parent.kind == NAMESPACE:
                    yield Edge(own_id, inner, CONTAINS)
            elif entity.kind == BASE and outer and (base := self._resolver.base(entity)):
                yield Edge(outer, self._id(base), INHERITS)
            elif entity.kind == IMPORT:
                kind = INCLUDES if unit.language.family is Family.C else IMPORTS
                yield from (
                    Edge(own_id, self._file_id(u), kind) for u in self._imported(entity) if u is not unit
                )

    def _imported(self, entity: Entity) -> list[Unit]:
        unit, chain, resolver = entity.unit, entity.declared.value, self._resolver
        family, scope = unit.language.family, unit.entities[entity.declared.parent]
        if family in (Family.C, Family.GO):
            return resolver.modules.files_of(unit, chain[1:])
        target = resolver.one(resolver.evaluate(chain, scope, unit), unit)
        if chain.startswith(MODULE) and not (target and target.kind == FILE):  # the module that is named
            target = resolver.one(resolver.evaluate(chain.partition(JOINT)[0], scope, unit), unit)
        return [target.unit] if target and not (family is Family.JAVA and target.kind == NAMESPACE) else []


def _qualified_name(entity: Entity) -> str:
    separator, parts = entity.unit.language.separator, []
    for scope in entity.outwards():
        parts.append(scope.name)
        if scope.declared.owner and scope.parent and scope not in scope.parent.named(scope.name):
            # Its class is not in the source, so it goes by what was written.
            parts.append(scope.declared.owner.strip(":?").partition("<")[0].replace(JOINT, separator))
    return separator.join(filter(None, reversed(parts)))
