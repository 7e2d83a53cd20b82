"""What keyword search goes by: a passage, where it stands, and the words that a tokenizer misses."""

import re
from itertools import pairwise

from noesis_assets.parsing.languages import language_of

_CJK = "\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
CJK_RUN = re.compile(f"[{_CJK}]+")
_WORD = re.compile(r"[A-Za-z0-9_]{3,}")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SCOPE = re.compile(r"::|\.(?=\w+$)")
_NOT_A_LETTER = re.compile(r"[^a-z0-9]")


def hidden_words(text: str) -> list[str]:
    """The parts of `camelCase`, `snake_case` as one word, and each pair of CJK letters.

    The pairs are spelled in hexadecimal, or the tokenizer would take them apart again.
    """
    found = []
    for word in _WORD.findall(text):
        if "_" in word:
            found.append(word.replace("_", ""))
        if not (word[1:].islower() or word.isupper()) and len(parts := _PART.findall(word)) > 1:
            found += parts
    for run in () if text.isascii() else CJK_RUN.findall(text):
        found += (f"{ord(a):x}{ord(b):x}z" for a, b in pairwise(run))
        found.append(f"{ord(run[0]):x}z")  # Korean joins its particles to a word
    return found


def name_term(name: str) -> str:
    """A word that only the passages have which bear this name, however many others mention it."""
    return f"named{_NOT_A_LETTER.sub('', name.lower())}"


def own_name(heading: str) -> str:
    """A symbol's name without its scopes."""
    return _SCOPE.split(heading)[-1]


class Terms:
    """For the passages of one document, in order."""

    def __init__(self, path: str, title: str) -> None:
        language = language_of(path)
        place = " ".join([path, *([] if title in path else [title]), *([language.name] if language else [])])
        self._place = " ".join([place, *hidden_words(place)])
        self._title = title
        self._names = [name_term(path.rpartition("/")[2])]
        self._heading = self._context = ""

    def of(self, text: str, heading: str) -> str:
        names, self._names = self._names, []
        if heading != self._heading:
            self._heading = heading
            self._context = "" if heading == self._title else " ".join([heading, *hidden_words(heading)])
            names.append(name_term(own_name(heading)))
        return "\n".join([text, " ".join([*names, self._context, self._place, *hidden_words(text)])])
