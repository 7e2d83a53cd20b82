"""Putting each declaration into its scope, and making one symbol of a declaration and its definition."""

from collections.abc import Iterator

from noesis_assets.graph.entities import Entity, Unit, root_scope, shared_root
from noesis_assets.graph.resolver import Resolver
from noesis_assets.parsing.chains import THIS
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import CLASS, FILE, FUNCTION, NAMESPACE, Declaration


class Linker:
    """Add every file, in the order of their paths, and then call `finish`."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._roots: dict[tuple[Family, str], Entity] = {}
        self._strays: list[Entity] = []  # written outside the class that they belong to
        self.merged: dict[Entity, Entity] = {}  # a declaration, and the definition that stands for it

    def add(self, unit: Unit, declarations: list[Declaration]) -> None:
        entities = unit.entities
        entities.append(self._root(unit))
        for index, declared in enumerate(declarations[1:], 1):
            parent = entities[declared.parent]
            reopened = (
                [e for e in parent.named(declared.name) if e.kind == NAMESPACE]
                if declared.kind == NAMESPACE
                else ()
            )
            entity = (
                reopened[0]
                if reopened
                else Entity(declared.kind, declared.name, unit, index, declared, parent)
            )
            entities.append(entity)
            if declared.owner:
                self._strays.append(entity)
            elif not reopened:
                parent.add(entity)

    def finish(self) -> None:
        # Classes first, the outer before the inner, since the others may belong to them.
        classes = sorted((e for e in self._strays if e.kind == CLASS), key=lambda e: len(e.declared.owner))
        for entity in classes:
            self._adopt([entity])
        self._adopt([entity for entity in self._strays if entity.kind != CLASS])
        if root := self._roots.get((Family.C, "")):
            for scope in list(_scopes_in(root)):
                self._merge_declarations(scope)
        self._resolver.forget()

    def _root(self, unit: Unit) -> Entity:
        """The scope that a file's top level is in."""
        shared = shared_root(unit)
        return self._roots.setdefault(shared, root_scope(unit)) if shared else root_scope(unit)

    def _adopt(self, strays: list[Entity]) -> None:
        owners = [self._owner(entity) for entity in strays]
        for entity, owner in zip(strays, owners, strict=True):
            if owner:
                owner.add(entity)
        self._resolver.forget()

    def _owner(self, entity: Entity) -> Entity | None:
        unit, chain, scope = entity.unit, entity.declared.owner, entity.unit.entities[entity.declared.parent]
        if unit.language.family is Family.JAVASCRIPT and chain != THIS:
            if chain in (":exports", ":module.exports"):
                return unit.entities[0]
            chain = chain.removesuffix(".prototype")
        owner = self._resolver.one(self._resolver.evaluate(chain, scope, unit), unit)
        is_valid = owner and owner.kind in (CLASS, NAMESPACE) and entity not in owner.outwards()
        return owner if is_valid else None

    def _merge_declarations(self, scope: Entity) -> None:
        for named in (scope.members or {}).values():
            functions = [entity for entity in named if entity.kind == FUNCTION]
            if len(functions) < 2:
                continue
            defined = [function for function in functions if function.declared.defined]
            bodiless = [function for function in functions if not function.declared.defined]
            shapes = {function.declared.shape for function in bodiless}
            firsts: dict[tuple[str, Unit | None], Entity] = {}
            for declared in bodiless:
                alike = declared.declared.shape, declared.unit if declared.declared.private else None
                first = firsts.setdefault(alike, declared)
                targets = self._definitions_of(declared, defined, shapes) or [first] * (first is not declared)
                for target in targets:
                    target.declarations += (declared,)
                    self.merged[declared] = target
            named[:] = [entity for entity in named if entity not in self.merged]

    def _definitions_of(self, declared: Entity, defined: list[Entity], shapes: set[str]) -> list[Entity]:
        """Several, where each platform has its own."""
        wanted = declared.declared
        found = [d for d in defined if d.declared.shape == wanted.shape] or [
            d
            for d in defined
            if d.declared.shape not in shapes
            and (d.declared.most == wanted.most or d.unit.language.name == "C")
        ]
        aware = [d for d in found if declared.unit in self._resolver.included_by(d.unit)]
        return aware or [d for d in found if not (d.declared.private or wanted.private)]


def _scopes_in(root: Entity) -> Iterator[Entity]:
    waiting = [root]
    while waiting:
        scope = waiting.pop()
        yield scope
        waiting += (
            e for named in (scope.members or {}).values() for e in named if e.kind in (NAMESPACE, CLASS, FILE)
        )
