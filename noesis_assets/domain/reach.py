"""Following links for as far as they lead."""

from collections.abc import Callable, Iterable


def reach[T](start: Iterable[T], links: Callable[[T], Iterable[T]]) -> set[T]:
    """Includes the `start`."""
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(links(waiting.pop())) - found
        found |= new
        waiting += new
    return found
