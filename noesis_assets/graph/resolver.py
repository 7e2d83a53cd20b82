"""Following a chain to what it names. Where more than one thing could be meant, the answer is nothing."""

from functools import lru_cache
from typing import Any, NamedTuple

from noesis_assets.domain.reach import reach
from noesis_assets.graph.entities import Entity, Unit, nearest
from noesis_assets.graph.memo import Memo
from noesis_assets.graph.modules import Modules
from noesis_assets.parsing import chains
from noesis_assets.parsing.chains import ARROW, CALL, GLOBAL, INDEX, JOINT, MODULE, SUPER, THIS, TYPE
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import (
    ALIAS,
    BASE,
    CLASS,
    FILE,
    FUNCTION,
    IMPORT,
    NAMESPACE,
    VARIABLE,
    WILDCARD,
)

_IMPLICIT_THIS = (Family.C, Family.JAVA)
_ITEM_GETTERS = {"get", "at", "front", "back", "top", "value"}


class Container(NamedTuple):
    """A template from outside the source, such as a vector or a smart pointer, around a class of ours."""

    item: Found


Found = list[Any]  # entities, or one container; several only for overloads and rivals


class Resolver:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.included_by = lru_cache(maxsize=512)(self._included_by)
        self._includes: dict[Unit, list[Unit]] = {}
        self.memo = Memo()

    def forget(self) -> None:
        """Call this when scopes have gained members."""
        self.memo.clear()

    def evaluate(self, chain: str, scope: Entity, unit: Unit) -> Found:
        if not chain:
            return []
        head, *steps = chain.split(JOINT)
        if head.startswith(MODULE) and steps and unit.language.family is Family.PYTHON:
            # A folder need not have an __init__.py for its modules to be imported.
            found = self._first(f"{head}{'' if head.endswith('.') else '.'}{steps[0]}", scope, unit)
            if found and not self._first(head, scope, unit):
                return self._follow(found, steps[1:], unit)
        return self._follow(self._first(head, scope, unit), steps, unit)

    def one(self, found: Found, unit: Unit) -> Entity | None:
        """Of rivals in different files, the one nearest to `unit`, as with a port's own version."""
        if len(found) > 1:
            found = nearest(unit.path, ((entity.unit.path, entity) for entity in found))
        return found[0] if len(found) == 1 and isinstance(found[0], Entity) else None

    def bases(self, entity: Entity) -> list[Entity]:
        def find() -> Found:
            found = (self.base(base) for base in entity.named("") if base.kind == BASE)
            return [base for base in found if base]

        return self.memo.once((BASE, entity), find)

    def base(self, declared: Entity) -> Entity | None:
        written_in = declared.unit.entities[declared.declared.parent]
        scope = written_in.parent if written_in.kind == CLASS and written_in.parent else written_in
        found = self.one(self.evaluate(declared.declared.value, scope, declared.unit), declared.unit)
        return found if found and found.kind == CLASS and found is not declared.parent else None

    def includes(self, unit: Unit) -> list[Unit]:
        if unit not in self._includes:
            named = (entity.declared.value[1:] for entity in unit.entities if entity.kind == IMPORT)
            self._includes[unit] = list(filter(None, (self.modules.find(unit, name) for name in named)))
        return self._includes[unit]

    def _included_by(self, unit: Unit) -> set[Unit]:
        return reach([unit], self.includes)

    def _first(self, step: str, scope: Entity, unit: Unit) -> Found:
        is_rust = unit.language.family is Family.RUST
        if step == GLOBAL:
            return [unit.entities[0]]
        if step.startswith(TYPE):
            name, argument = chains.type_parts(step)
            found = [
                e for e in self.evaluate(name, scope, unit) if not isinstance(e, Entity) or e.kind != FUNCTION
            ]
            item = self.evaluate(argument, scope, unit) if not found else []
            return [Container(item)] if item else found
        if step.startswith(MODULE) or (is_rust and step == "crate"):
            return self._module(unit, step.removeprefix(MODULE))
        if step == SUPER and is_rust:
            return self._above(next(s for s in scope.outwards() if s.kind in (NAMESPACE, FILE)))
        if step in (THIS, SUPER):
            own = [s for s in scope.outwards() if s.kind == CLASS][:1]
            return self.bases(own[0])[:1] if own and step == SUPER else own
        return self._plain_name(step, scope, unit)

    def _plain_name(self, name: str, scope: Entity, unit: Unit) -> Found:
        found = self._lookup(name, scope, unit, strict=True)
        if found is None and unit.language.family is Family.C:
            # A header that we could not find or read may declare it.
            found = self._lookup(name, scope, unit, strict=False)
        return self._other_crate(name, unit) if found is None else found

    def _other_crate(self, name: str, unit: Unit) -> Found:
        return self._module(unit, f"::{name}") if unit.language.family is Family.RUST else []

    def _module(self, unit: Unit, name: str) -> Found:
        found = self.memo.once((unit, name), lambda: [self.modules.find(unit, name)])
        if not found or not found[0]:
            return []
        if unit.language.family is Family.GO:
            return [package for package in found[0].entities[1:2] if package.kind == NAMESPACE]
        return [found[0].entities[0]]

    def _above(self, module: Entity) -> Found:
        return [module.parent] if module.parent else self._module(module.unit, SUPER)

    def _follow(self, found: Found, steps: list[str], unit: Unit) -> Found:
        for step in steps:
            if not found:
                break
            if isinstance(found[0], Container):
                found = found[0].item if step in (ARROW, INDEX) or step in _ITEM_GETTERS else []
            elif step == CALL:
                results = [self._value(e) if e.kind == FUNCTION else [e] for e in found]
                found = results[0] if all(result == results[0] for result in results) else []
            elif step not in (ARROW, INDEX):
                holder = self.one(found, unit)
                if holder and holder.kind == FUNCTION:  # a property
                    holder = self.one(self._value(holder), unit)
                found = self.member(holder, step, unit) if holder else []
        return found

    def _lookup(self, name: str, scope: Entity, unit: Unit, strict: bool) -> Found | None:
        """None if nothing has that name; empty if what has it leads nowhere."""
        sees_members = unit.language.family in _IMPLICIT_THIS
        outer: Entity | None = scope
        while outer:
            is_open = outer.members and (sees_members or outer.kind != CLASS or outer is scope)
            if is_open and (named := self._named(outer, name, unit, strict)):
                return self._meaning(named)
            outer = outer.parent
        return None

    def member(self, holder: Entity, name: str, unit: Unit) -> Found:
        family = holder.unit.language.family
        if name == SUPER and family is Family.RUST:
            return self._above(holder)
        named = self._named(holder, name, unit, True) or self._named(holder, name, unit, False)
        found = self._meaning(named)
        if not found and holder.kind == FILE and family is Family.PYTHON:
            return module.entities[:1] if (module := self.modules.submodule(holder.unit, name)) else []
        return found

    def _named(self, scope: Entity, name: str, unit: Unit, strict: bool) -> list[Entity]:
        """The scope's own members, else those of its bases, else those that a wildcard brings in."""
        if name == scope.name and scope.kind == CLASS and scope.unit.language.family in _IMPLICIT_THIS:
            return [scope]  # and not its constructors
        members = scope.members or {}
        own = members.get(name, [])
        if own and scope.kind != CLASS:
            own = self._visible(own, unit, strict)
        if own or (WILDCARD not in members and (scope.kind != CLASS or "" not in members)):
            return own
        if scope.kind == CLASS:
            return self.memo.once((scope, name), lambda: self._inherited(scope, name, unit))
        opened = self.memo.once((WILDCARD, scope, unit), lambda: self._opened(scope, unit))
        if not opened:
            return []
        return self.memo.once(
            (scope, name, unit, strict),
            lambda: list(
                dict.fromkeys(e for holder in opened for e in self._named(holder, name, unit, strict))
            ),
        )

    def _inherited(self, scope: Entity, name: str, unit: Unit) -> Found:
        return next(filter(None, (self._named(base, name, unit, True) for base in self.bases(scope))), [])

    def _opened(self, scope: Entity, unit: Unit) -> Found:
        """What the scope's wildcards stand for. No wildcard helps to find that, which would be a cycle."""
        opened = []
        for wildcard in self._visible(scope.named(WILDCARD), unit, True):
            chain, home = wildcard.declared.value, wildcard.unit
            head, *steps = (
                chains.type_parts(chain)[0] if chain[:1] == TYPE and chain[:3] != GLOBAL + JOINT else chain
            ).split(JOINT)
            if head.isidentifier() and head not in (SUPER, "crate"):
                named = (self._visible(outer.named(head), home, True) for outer in scope.outwards())
                found = self._meaning(next(filter(None, named), [])) or self._other_crate(head, home)
            else:
                found = self.evaluate(head, scope, home)
            opened += self._follow(found, steps, home)
        return [
            holder for holder in dict.fromkeys(opened) if isinstance(holder, Entity) and holder is not scope
        ]

    def _visible(self, named: list[Entity], unit: Unit, strict: bool) -> list[Entity]:
        if unit.language.family is not Family.C:
            own = [entity for entity in named if entity.declared.private and entity.unit is unit]
            return own or [entity for entity in named if not entity.declared.private]
        if not strict:
            return [
                entity for entity in named if entity.kind in (CLASS, FUNCTION) and not entity.declared.private
            ]
        seen = self.included_by(unit)
        return [
            entity
            for entity in named
            if entity.unit in seen
            or entity.kind == NAMESPACE
            or any(d.unit in seen for d in entity.declarations)
        ]

    def _meaning(self, named: list[Entity]) -> Found:
        symbols = [entity for entity in named if entity.kind not in (VARIABLE, ALIAS, IMPORT)]
        if symbols or not named:
            return symbols
        values = [value for entity in named if (value := self._value(entity))]
        return values[0] if values and all(value == values[0] for value in values) else []

    def _value(self, entity: Entity) -> Found:
        """What a variable holds, an alias stands for, or a function returns."""
        written_in = entity if entity.kind == FUNCTION else entity.unit.entities[entity.declared.parent]
        return self.memo.once(entity, lambda: self.evaluate(entity.declared.value, written_in, entity.unit))
