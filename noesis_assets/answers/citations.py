"""Letting only true citations through, while the answer is still being written."""

import re

from noesis_assets.answers.evidence import Passage
from noesis_assets.resources.llm import without_thinking

NOT_FOUND = "NO_ANSWER_IN_THE_PASSAGES"

# With a 0 or a year in it, a bracket is no citation.
_NUMBER = r"[1-9]\d{0,2}"
_TOKEN = re.compile(
    rf"(?P<refusal>\s*\**{NOT_FOUND}[*.]*|`{NOT_FOUND}`)|```.*?(?:```|\Z)|`[^`\n]{{0,200}}`"
    rf"|(?P<space> ?)[\[【](?:(?i:(?:source|passage)s?:? ?|\^)?"
    rf"(?P<numbers>{_NUMBER}(?:(?: ?[,;–-] ?| and ){_NUMBER})*)(?:, pp?\. ?\d+)?[\]】]"
    r"|(?P<path>[^\s\[\]`]+\.[A-Za-z]\w{0,7})(?P<where>[:,][^\[\]\n`]{0,30})?\](?:\([^()\s`]{0,200}\))?)",
    re.S,
)
_UNFINISHED = re.compile(
    r"\s*(?:[\[【][^\]】\n]{0,300}(?:\](?:\([^()\s]{0,200})?)?|`+|\**(?:N[A-Z_]*[*.]*)?)\Z"
)


class Citations:
    """Feed it the reply in pieces of any size, and it gives the same text."""

    def __init__(self, passages: list[Passage]) -> None:
        self._passages = passages
        self._raw = self.text = ""
        self._cited: set[int] = set()

    @property
    def cited(self) -> list[Passage]:
        return [passage for passage in self._passages if passage.number in self._cited]

    @property
    def is_refusal(self) -> bool:
        return NOT_FOUND in without_thinking(self._raw) and not self._cited

    def feed(self, piece: str, is_last: bool = False) -> str:
        """Returns the text that has become certain."""
        self._raw += piece.encode(errors="replace").decode()
        raw = without_thinking(self._raw).strip()
        self._cited = set()
        text = _TOKEN.sub(self._checked, raw if is_last else _certain(raw))
        new = text[len(self.text) :]
        self.text += new
        return new

    def _checked(self, found: re.Match[str]) -> str:
        if found["numbers"]:
            parts = re.split("[,;]|and", found["numbers"])
            ranges = [[int(end) for end in re.split("[–-]", part)] for part in parts]
            numbers = [p.number for ends in ranges for p in self._passages if ends[0] <= p.number <= ends[-1]]
        elif found["path"]:
            numbers = [p.number for p in self._passages if _is_at(p, found["path"], found["where"] or "")][:1]
        else:
            return "" if found["refusal"] else found[0]
        self._cited.update(numbers)
        return found["space"] + "".join(f"[{number}]" for number in numbers) if numbers else ""


def _is_at(passage: Passage, path: str, where: str) -> bool:
    named = [int(number) for number in re.findall(r"\d+", where)]
    first, last = (passage.page,) * 2 if passage.page else (passage.start_line, passage.end_line)
    return passage.path == path and not (named and first and last and (named[-1] < first or named[0] > last))


def _certain(raw: str) -> str:
    """Without an end that may yet turn out to be a citation, code, the refusal or the model's thinking."""
    raw = "" if "<think>".startswith(raw) else _UNFINISHED.sub("", raw, count=1)
    outside = _TOKEN.sub(lambda found: " " * len(found[0]), raw)
    tick = outside.find("`", max(raw.rfind("\n"), len(raw) - 202, 0))
    return raw if tick < 0 else _certain(raw[:tick])
