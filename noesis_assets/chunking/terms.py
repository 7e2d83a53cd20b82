"""What keyword search goes by: a passage, where it stands, and the words that a tokenizer misses."""

import re
import unicodedata
import zlib
from itertools import pairwise

from noesis_assets.parsing.languages import language_of

_CJK = "\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
CJK_RUN = re.compile(f"[{_CJK}]+")
_WORD = re.compile(r"[A-Za-z0-9_]{3,}")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SCOPE = re.compile(r"::|\.(?=\w+$)")


def folded(text: str) -> str:
    """One spelling for what looks the same: composed letters, and plain apostrophes."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("’", "'")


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
    return f"named{zlib.crc32(folded(name).lower().encode()):x}z"


def own_name(heading: str) -> str:
    """A symbol's name without its scopes."""
    return _SCOPE.split(heading)[-1]


def path_names(path: str) -> list[str]:
    """A file's name, and that with its folder's."""
    return list(dict.fromkeys("/".join(path.split("/")[-parts:]) for parts in (1, 2)))


class Terms:
    """For the passages of one document, in order."""

    def __init__(self, path: str, title: str) -> None:
        language = language_of(path)
        place = folded(
            " ".join([path, *([] if title in path else [title]), *([language.name] if language else [])])
        )
        self._place = " ".join([place, *hidden_words(place)])
        self._title = title
        self._names = [name_term(name) for name in path_names(path)]
        self._heading = self._context = ""

    def of(self, text: str, heading: str) -> str:
        names, self._names, text, heading = self._names, [], folded(text), folded(heading)
        if heading != self._heading:
            self._heading = heading
            self._context = "" if heading == self._title else " ".join([heading, *hidden_words(heading)])
            names += [name_term(own_name(heading))] * bool(heading)
        return "\n".join([text, " ".join([*names, self._context, self._place, *hidden_words(text)])])
