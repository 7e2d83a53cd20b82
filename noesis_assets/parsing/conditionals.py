"""Taking `#if` out of C and C++, where the grammar reads it only between whole statements."""

import re
from dataclasses import dataclass, field

_DIRECTIVE = re.compile(rb"\n[ \t]*#[ \t]*(if|el|endif)[a-z]*\b((?:[^\n\\/]|\\.|/\*.*?\*/|/)*)", re.S)
_NOT_CODE = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#(?:[^\n\\]|\\.)*""", re.S
)
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


@dataclass
class _Conditional:
    start: int  # of the open branch
    is_dead: bool
    branches: list[tuple[int, int]] = field(default_factory=list)


def blank(data: bytearray, start: int, end: int) -> None:
    data[start:end] = data[start:end].translate(_SPACES)


def flatten_conditionals(data: bytearray) -> None:
    """Every branch stays if each is whole statements, else only the first. `#if 0` never does."""
    open_: list[_Conditional] = []
    for directive in _DIRECTIVE.finditer(b"\n" + data):
        start, end = directive.start(), directive.end() - 1
        blank(data, start, end)
        if directive[1] == b"if":
            open_.append(_Conditional(end, directive[2].split()[:1] == [b"0"]))
        elif open_:
            current = open_[-1]
            if current.is_dead:
                blank(data, current.start, start)
            else:
                current.branches.append((current.start, start))
            current.start, current.is_dead = end, False
            if directive[1] == b"endif":
                _keep_what_fits(data, open_.pop().branches)


def _keep_what_fits(data: bytearray, branches: list[tuple[int, int]]) -> None:
    if len(branches) > 1 and not all(_is_whole(data[start:end]) for start, end in branches):
        blank(data, branches[1][0], branches[-1][1])


def _is_whole(branch: bytearray) -> bool:
    code = _NOT_CODE.sub(b"", branch).strip()
    is_balanced = code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
    return not code or (is_balanced and code.endswith((b";", b"}")))
