"""Code written out from its tokens and comments alone, so that no change of layout shows in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from noesis_assets.parsing.outline import Literal

_BARE_TOKEN = re.compile(
    r"[\w$]+|->|::|\+\+|--|&&|\|\||<<=?|\*\*=?|//=?|\.\.\.?|=>|[-+*/%&|^<>=!:]==?|[^\s\\]"
)
_TOKEN = re.compile(rf"\\\n|\n[ \t]*|{_BARE_TOKEN.pattern}")
_COMMENT_MARKS = re.compile(
    r"""\A[rRuU]?(?:"{3}|'{3})|(?:"{3}|'{3})\Z|\*+/\Z|^[ \t]*(?:/\*+!?|//+!?|\#+|\*+(?!\S))""", re.M
)
_NO_SPACE_AFTER = {"(", "[", ".", "::", "->", "!", "~", "@", "#", "<"}
_NO_SPACE_BEFORE = {")", "]", ",", ";", ".", "::", "->", "(", "[", ":", "<", ">", "*", "&", "**"}
_SPACE_AFTER = {",", "=", "if", "for", "while", "return", "in", "and", "or", "not", "func", "&&", "||", ":="}
_Token = tuple[str, bool]  # its text, and whether it is a comment


def comment_words(comment: bytes) -> str:
    return " ".join(_COMMENT_MARKS.sub(" ", comment.decode(errors="replace")).split())


class Tokens:
    def __init__(self, data: bytes, literals: Sequence[Literal], indented: bool) -> None:
        """In an `indented` language, the line ends and the depth of statements count as tokens."""
        self._data = data
        self._literals = literals
        self._indented = indented

    def code(self, start: int, end: int, holes: Sequence[tuple[int, int]] = ()) -> str:
        """The span without its `holes`, which may nest."""
        column = start - self._data.rfind(b"\n", max(0, start - 500), start) - 1
        tokens: list[_Token] = [("\n" + " " * column, False)]
        for hole_start, hole_end in (*sorted(holes), (end, end)):
            if hole_start > start:
                tokens += self._tokens(start, hole_start)
            start = max(start, hole_end)
        return self._joined(tokens).strip()

    def bare(self, start: int, end: int) -> list[str]:
        """Without comments and line ends."""
        index = bisect_left(self._literals, (start,))
        if index == len(self._literals) or self._literals[index].start >= end:
            return _BARE_TOKEN.findall(self._data[start:end].decode(errors="replace"))
        return [
            text for text, is_comment in self._tokens(start, end) if not is_comment and text.strip("\\ \t\n")
        ]

    def _tokens(self, start: int, end: int) -> Iterator[_Token]:
        data, literals = self._data, self._literals
        index = bisect_left(literals, (start,))
        while start < end:
            literal = literals[index] if index < len(literals) and literals[index].start < end else None
            stop = literal.start if literal else end
            yield from ((text, False) for text in _TOKEN.findall(data[start:stop].decode(errors="replace")))
            if not literal:
                return
            text = data[literal.start : literal.end]
            yield (
                (comment_words(text), True) if literal.is_comment else (text.decode(errors="replace"), False)
            )
            start, index = literal.end, index + 1

    def _joined(self, tokens: list[_Token]) -> str:
        parts: list[str] = []
        comment: list[str] = []  # comments with nothing between them are one
        previous, nesting, indents, new_line = "\n", 0, [-1], None
        for text, is_comment in (*tokens, ("", False)):
            if is_comment:
                comment += text.split()
            elif text.startswith("\n"):
                new_line = len(text.expandtabs()) if self._indented and nesting <= 0 else None
            elif text != "\\\n":
                gap = "\n" if previous in (";", "{", "}") and not self._indented else _gap(previous, text)
                if new_line is not None:
                    while indents[-1] >= new_line:
                        indents.pop()
                    indents.append(new_line)
                    gap, new_line = "\n" + " " * (len(indents) - 2), None
                if comment:
                    parts += gap, f"/* {' '.join(comment)} */"
                    gap, comment = gap or " ", []
                parts += gap, text
                nesting += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
                previous = text
        return "".join(parts)


def one_line(tokens: list[str]) -> str:
    return "".join(
        _gap(previous, text) + text for previous, text in zip(["(", *tokens], tokens, strict=False)
    )


def _gap(previous: str, text: str) -> str:
    if previous in _SPACE_AFTER or previous == text == "&":
        return " "
    return "" if previous in _NO_SPACE_AFTER or text in _NO_SPACE_BEFORE else " "
