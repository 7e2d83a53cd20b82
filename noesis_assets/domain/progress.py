"""How long work tells an interface how far it is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Progress = Callable[[str, int], AbstractContextManager[Advance]]
"""Takes a label and a total; its context yields a function that adds finished units."""


class Stopped(Exception):
    """Raised by a `Progress`, or its `Advance`, to end work that is no longer wanted."""


@contextmanager
def no_progress(label: str, total: int) -> Iterator[Advance]:
    yield lambda done: None
