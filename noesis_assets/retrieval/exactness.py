"""Finding a query's names and phrases letter for letter."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from noesis_assets.chunking.terms import CJK_RUN, folded, name_term, own_name, path_names
from noesis_assets.resources.store.sql import quote
from noesis_assets.resources.store.table import Row
from noesis_assets.retrieval.hits import heading_of

MENTION, EXACT_MENTION, SYMBOL, DEFINITION, FILE, FILE_START = range(1, 7)
_RARE = 5  # passages
_PASSING_MENTION, _PASSING_FILE = 0.1, 0.4  # beside hybrid scores, which span about 1


@dataclass(frozen=True)
class Literal:
    text: str
    is_meant: bool  # it is quoted or the whole query, and not a name in passing

    @cached_property
    def path(self) -> str:
        """As editors and error messages may write it, too."""
        return re.sub(r"^\.?/|(?::\d+)+$", "", self.text.lower().replace("\\", "/"))

    @property
    def name_terms(self) -> list[str]:
        return [name_term(path_names(self.path)[-1]), name_term(own_name(self.text))]

    def condition(self, column: str) -> str:
        """A filter that every row with this literal passes."""
        return f"contains(lower({column}), {quote(self._longest_word)})"

    def points(self, row: Row, lowered: str) -> int:
        heading = folded(heading_of(row))
        if f"/{folded(row['path']).lower()}".endswith(f"/{self.path}"):
            return FILE_START if self.is_meant and (row["start_line"] or 1) == 1 else FILE
        if heading.endswith(self.text) and heading.removesuffix(self.text)[-1:] in ("", ":", "."):
            return DEFINITION if own_name(self.text) in row["text"] else SYMBOL
        if self._longest_word not in lowered or not self._pattern.search(lowered):
            return 0
        return EXACT_MENTION if not self.text.islower() and self.text in folded(row["text"]) else MENTION

    @cached_property
    def _longest_word(self) -> str:
        return max(self.text.lower().split(), key=len)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A phrase may be wrapped over lines."""
        words = r"\s+".join(map(re.escape, self.text.lower().split()))
        return re.compile(words if CJK_RUN.search(self.text) else rf"(?<!\w){words}(?!\w)")


@dataclass
class Exactness:
    rank: NDArray[np.int64]  # a row comes before all with a lower one
    bonus: NDArray[np.float64]  # to its score
    unmatched: list[Literal]


def exactness_of(literals: list[Literal], rows: list[Row], lowered: list[str]) -> Exactness:
    """A name in passing must not take over a question, unless it is rare or names a symbol."""
    found = Exactness(np.zeros(len(rows), dtype=np.int64), np.zeros(len(rows)), [])
    for literal in literals:
        points = np.array([literal.points(*pair) for pair in zip(rows, lowered, strict=True)], dtype=np.int64)
        if not points.any():
            found.unmatched.append(literal)
        elif literal.is_meant:
            found.rank += points
        else:
            is_rare = np.count_nonzero(points) <= _RARE
            found.rank += points * ((points < FILE) & (is_rare | (points >= SYMBOL)))
            found.bonus += np.where(points >= FILE, _PASSING_FILE, _PASSING_MENTION * (points > 0))
    return found
