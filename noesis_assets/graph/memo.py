"""Remembered answers to questions that may lead back to themselves."""

from collections.abc import Callable, Hashable
from typing import Any

_DEEPEST = 40  # aliases, bases and wildcards followed for one name


class Memo:
    def __init__(self) -> None:
        self._known: dict[Hashable, list[Any]] = {}
        self._active: set[Hashable] = set()
        self._for_now: dict[Hashable, list[Any]] = {}
        self._cuts = 0

    def clear(self) -> None:
        self._known.clear()

    def once(self, key: Hashable, find: Callable[[], list[Any]]) -> list[Any]:
        """An answer that met a cycle depends on where that was entered, so it lasts only for this question.

        Without that much, n names that refer to each other would be followed in all n! orders.
        """
        if key in self._known:
            return self._known[key]
        if key in self._for_now or key in self._active or len(self._active) > _DEEPEST:
            self._cuts += 1
            return self._for_now.get(key, [])
        cuts = self._cuts
        self._active.add(key)
        found = find()
        self._active.remove(key)
        (self._known if cuts == self._cuts else self._for_now)[key] = found
        if not self._active:
            self._for_now.clear()
        return found
