"""What a query asks for. It has no operators, so any text is safe."""

import re
from functools import cached_property

import lancedb

from noesis_assets.chunking.terms import folded, hidden_words
from noesis_assets.domain.errors import UsageError
from noesis_assets.retrieval.exactness import Literal

MOST_CHARS = 4096
_MOST_LITERALS = 8
_COMMON_WORDS = """
    a about an and any are as at be been but by can could did do does for from had has have how i if in into
    is it its me my no not of on or our should so such that the their then there these they this those to was
    we were what when where which who why will with would you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|`([^`]+)`|(?<!\w)\'([^\']+)\'(?!\w)')
_IDENTIFIER = re.compile(r"[^\W_]_|_[^\W_]|::|[a-z][A-Z]|[^\W\d]\w\.[^\W\d]|[A-Za-z]-?\d{2}|^--?\w\w")
_ENCLOSING = "\"'`“”()[]{}<>?!,.;:"


class Query:
    def __init__(self, text: str) -> None:
        self.text = " ".join(folded(text.encode(errors="replace").decode()).split())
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
    def literals(self) -> list[Literal]:
        """What should be found letter for letter: the query as a whole, quoted phrases, and names."""
        quoted = ("".join(found).strip() for found in _QUOTED.findall(self.text))
        names = filter(_IDENTIFIER.search, (word.strip(_ENCLOSING) for word in self.text.split()))
        meant = dict.fromkeys([self.text.strip(_ENCLOSING).strip(), *quoted], True)
        found = meant | {name: False for name in names if name not in meant}
        return [Literal(text, is_meant) for text, is_meant in found.items() if re.search(r"[^\W_]", text)][
            :_MOST_LITERALS
        ]
