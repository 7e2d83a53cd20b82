"""What a call calls: one of several overloads, a constructor, or whatever is behind a macro."""

from noesis_assets.graph.entities import Entity, Unit
from noesis_assets.graph.resolver import Resolver
from noesis_assets.parsing.chains import JOINT
from noesis_assets.parsing.languages import Family
from noesis_assets.parsing.outline import CLASS, CONSTRUCTORS, FILE, FUNCTION, MACRO

_OVERLOADS = (Family.C, Family.JAVA)
_ANY = -2  # arguments, where a macro hides their number


def callees(resolver: Resolver, chain: str, arguments: int, scope: Entity, unit: Unit) -> list[Entity]:
    """One at most, unless it is a macro: that calls what all its definitions call."""
    found = [entity for entity in resolver.evaluate(chain, scope, unit) if isinstance(entity, Entity)]
    if not found or any(entity.kind != MACRO for entity in found):
        callee = _callee(resolver, [entity for entity in found if entity.kind != MACRO], arguments, unit)
        return [callee] if callee and _can_link(resolver, unit, callee.unit) else []
    names = set.intersection(*(set(macro.declared.value.split(JOINT)) for macro in found))
    return resolver.memo.once(
        (chain, scope, unit),
        lambda: [e for name in sorted(names) for e in callees(resolver, name, _ANY, scope, unit)],
    )


def _can_link(resolver: Resolver, caller: Unit, callee: Unit) -> bool:
    return resolver.modules.can_link(caller, callee) or callee in resolver.included_by(caller)


def _callee(resolver: Resolver, found: list[Entity], arguments: int, unit: Unit) -> Entity | None:
    """Calling a class is calling its constructor, if one fits."""
    if any(entity.kind == FUNCTION for entity in found):
        return resolver.one(_fitting(found, arguments, unit), unit)
    called = resolver.one(found, unit)
    if called and called.kind == FILE:  # a module that exports one function
        called = resolver.one(resolver.member(called, "default", unit), unit)
    if not called or called.kind != CLASS:
        return called if called and called.kind == FUNCTION else None
    constructors = [c for name in (called.name, *CONSTRUCTORS) for c in called.named(name)]
    return resolver.one(_fitting(constructors, arguments, unit), unit) or called


def _fitting(functions: list[Entity], arguments: int, unit: Unit) -> list[Entity]:
    functions = [function for function in functions if function.kind == FUNCTION]
    if unit.language.family not in _OVERLOADS or unit.language.name == "C" or arguments == _ANY:
        return functions
    return [
        function
        for function in functions
        if any(f.declared.least <= arguments <= f.declared.most for f in (function, *function.declarations))
    ]
