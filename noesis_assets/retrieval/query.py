"""What a query asks for. It has no operators, so any text is safe."""

import re
from functools import cached_property

import lancedb

from noesis_assets.chunking.terms import CJK_RUN, hidden_words, name_term, own_name
from noesis_assets.domain.errors import UsageError
from noesis_assets.resources.store.table import Row

MOST_CHARS = 4096
_MOST_LITERALS = 8
_COMMON_WORDS = """
    a about an and any are as at be been but by can could did do does for from had has have how i if in into
    is it its me my no not of on or our should so such that the their then there these they this those to was
    we were what when where which who why will with would you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|`([^`]+)`|(?<!\w)\'([^\']+)\'(?!\w)')
_IDENTIFIER = re.compile(r"[^\W_]_|_[^\W_]|::|[a-z][A-Z]|[^\W\d]\w\.[^\W\d]|^[A-Z]+-?\d{2}|^--?\w\w")
_ENCLOSING = "\"'`“”()[]{}<>?!,.;:"


class Query:
    def __init__(self, text: str) -> None:
        self.text = " ".join(text.encode(errors="replace").decode().split())
        if not self.text:
            raise UsageError("The query is empty.")
        if len(self.text) > MOST_CHARS:
            raise UsageError(f"The query is longer than {MOST_CHARS:,} characters.")

    @cached_property
    def _telling(self) -> str:
        """Without common English words, unless they are all there is, or are in capitals as `IT` is.

        The index keeps them, so that they can be found. In a question they would outvote its subject.
        """
        words = self.text.split()
        kept = [
            w for w in words if w.strip(_ENCLOSING).lower() not in _COMMON or (w.isupper() and len(w) > 1)
        ]
        return " ".join(kept or words)

    @property
    def keywords(self) -> str:
        return " ".join([self._telling, *hidden_words(self._telling)])

    @cached_property
    def stems(self) -> list[str]:
        """Each begins the forms of one of its words, so a plain search of a text finds most of them."""
        tokens = lancedb.tokenize(
            self._telling, base_tokenizer="icu/split", remove_stop_words=False, ascii_folding=False
        )
        return list(dict.fromkeys(re.sub(r"(?<=...)i$", "", token.text) for token in tokens))

    @cached_property
    def literals(self) -> list[str]:
        """What should be found letter for letter: quoted phrases, names, and the query as a whole."""
        quoted = ["".join(found).strip() for found in _QUOTED.findall(self.text)]
        words = (word.strip(_ENCLOSING) for word in self.text.split())
        found = [*quoted, *filter(_IDENTIFIER.search, words), self.text.strip(_ENCLOSING).strip()]
        return [literal for literal in dict.fromkeys(found) if re.search(r"[^\W_]", literal)][:_MOST_LITERALS]

    @property
    def name_terms(self) -> list[str]:
        return [
            name_term(name)
            for literal in self.literals
            for name in (literal.rpartition("/")[2], own_name(literal))
        ]

    def exactness(self, row: Row) -> int:
        """How many literals the row has, with more for the file or symbol that one of them names."""
        text, heading, path = row["text"], row.get("heading") or row.get("name") or "", row["path"].lower()
        points, flat = 0, ""
        for literal, lowered, probe, pattern in self._patterns:
            if f"/{path}".endswith(f"/{lowered}"):
                points += 4 + ((row["start_line"] or 1) == 1)
            elif heading.endswith(literal) and heading.removesuffix(literal)[-1:] in ("", ":", "."):
                points += 3 + (own_name(literal) in text)
            elif pattern and probe in (flat := flat or text.lower()) and pattern.search(text):
                points += 1 + (literal in text and literal != lowered)
        return points

    @cached_property
    def _patterns(self) -> list[tuple[str, str, str, re.Pattern[str] | None]]:
        return [
            (lit, lit.lower(), max(lit.lower().split(), key=len), self._pattern(lit)) for lit in self.literals
        ]

    def _pattern(self, literal: str) -> re.Pattern[str] | None:
        """None for one plain word, which is no more than a keyword. A phrase may be wrapped over lines."""
        if (
            literal == self.text
            and literal.isalpha()
            and not (_IDENTIFIER.search(literal) or CJK_RUN.search(literal))
        ):
            return None
        words = r"\s+".join(map(re.escape, literal.split()))
        return re.compile(words if CJK_RUN.search(literal) else rf"(?<!\w){words}(?!\w)", re.I)
