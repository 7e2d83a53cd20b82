"""Letting only true citations through, while the answer is still being written."""

import re

from noesis_assets.answers.evidence import Passage
from noesis_assets.resources.llm import without_thinking

NOT_FOUND = "NOT_FOUND"

_CODE_OR_CITATION = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`?"
    r"|(?P<space> ?)\[(?:(?i:source |passage |\^)?(?P<numbers>\d{1,9}(?: ?[,;–-] ?\d{1,9})*)"
    r"|(?P<path>[^\s\[\]`]+\.[A-Za-z]\w{0,7})(?:[:,][^\[\]\n`]{0,30})?)\]",
    re.S,
)
_UNFINISHED = re.compile(r"\s*(?:\[[^\]\n]{0,200})?\Z")  # it may yet be a citation


class Citations:
    """Feed it the reply in pieces of any size, and it gives the same text."""

    def __init__(self, passages: list[Passage]) -> None:
        self._passages = passages
        self._raw = self.text = ""
        self._cited: dict[int, None] = {}

    @property
    def cited(self) -> list[Passage]:
        return [self._passages[number - 1] for number in sorted(self._cited)]

    @property
    def is_refusal(self) -> bool:
        return without_thinking(self._raw).lstrip(" \n*`").startswith(NOT_FOUND)

    def feed(self, piece: str, is_last: bool = False) -> str:
        """Returns the text that has become certain."""
        self._raw += piece.encode(errors="replace").decode()
        raw = without_thinking(self._raw).strip()
        if self.is_refusal or (
            not is_last and any(m.startswith(raw.lstrip("*`")) for m in (NOT_FOUND, "<think>"))
        ):
            return ""
        known, self.text = (
            len(self.text),
            _CODE_OR_CITATION.sub(self._checked, raw if is_last else _UNFINISHED.sub("", raw)),
        )
        return self.text[known:]

    def _checked(self, found: re.Match[str]) -> str:
        if found["numbers"]:
            ranges = (
                [int(end) for end in re.split("[–-]", part)] for part in re.split("[,;]", found["numbers"])
            )
            numbers = [p.number for ends in ranges for p in self._passages if ends[0] <= p.number <= ends[-1]]
        elif found["path"]:
            numbers = [p.number for p in self._passages if p.path == found["path"]][:1]
        else:
            return found[0]
        self._cited |= dict.fromkeys(numbers)
        return found["space"] + "".join(f"[{number}]" for number in numbers) if numbers else ""
