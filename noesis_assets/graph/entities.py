"""What linking works on: files, and all that is declared in them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from noesis_assets.parsing.languages import Family, Language, language_of
from noesis_assets.parsing.outline import FILE, Declaration


@dataclass(eq=False, slots=True)
class Unit:
    """A source file."""

    path: str
    language: Language
    entities: list[Entity] = field(default_factory=list)  # one for each of its declarations

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


@dataclass(eq=False, slots=True)
class Entity:
    kind: str
    name: str
    unit: Unit
    index: int
    declared: Declaration
    parent: Entity | None  # the scope that it belongs to
    members: dict[str, list[Entity]] | None = None
    declarations: tuple[Entity, ...] = ()  # elsewhere, and merged into this one

    def add(self, member: Entity) -> None:
        if self.members is None:
            self.members = {}
        self.members.setdefault(member.name, []).append(member)
        member.parent = self

    def named(self, name: str) -> list[Entity]:
        return self.members.get(name, []) if self.members else []

    def outwards(self) -> Iterator[Entity]:
        """Itself, then each scope around it."""
        scope: Entity | None = self
        while scope:
            yield scope
            scope = scope.parent


def units_of(paths: Iterable[str]) -> dict[str, Unit]:
    """In the order in which they are linked."""
    return {path: Unit(path, language) for path in sorted(paths) if (language := language_of(path))}


def shared_root(unit: Unit) -> tuple[Family, str] | None:
    """The same for all files whose top levels are one scope. None if it has its own."""
    family = unit.language.family
    among = {Family.C: "", Family.JAVA: "", Family.GO: unit.folder}.get(family)
    return None if among is None else (family, among)


def root_scope(unit: Unit) -> Entity:
    return Entity(FILE, "", unit, 0, Declaration(FILE, "", 0), None, {})


def nearest[T](path: str, candidates: Iterable[tuple[str, T]]) -> list[T]:
    """Those whose paths share the most folders with `path`. The file itself is the nearest of all."""
    parts = path.split("/")
    scored = [(len(os.path.commonprefix([parts, other.split("/")])), found) for other, found in candidates]  # noqa: RUF071
    best = max((score for score, _ in scored), default=0)
    return [found for score, found in scored if score == best]
