"""What reading a file yields."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple, Self


class Section(NamedTuple):
    """A stretch of text, from `start` to the next section, that no chunk crosses."""

    start: int
    heading: str = ""
    page: int | None = None  # the page, slide or sheet, from 1
    lines: tuple[int, int] | None = None  # its lines in the file, where those differ from the text's


@dataclass(frozen=True)
class Extract:
    """A file's text. With a `problem`, the text is missing or has gaps."""

    text: str = ""
    title: str = ""
    sections: tuple[Section, ...] = ()
    problem: str = ""
    damaged: bool = False  # the problem is one that a half-written file would also have
    outline: dict[str, str] | None = None  # of source code, as columns

    def to_row(self) -> dict[str, Any]:
        sections = json.dumps(self.sections, ensure_ascii=False)
        return {"text": self.text, "title": self.title, "sections": sections, "problem": self.problem}

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        sections = tuple(
            Section(start, heading, page, lines and tuple(lines))
            for start, heading, page, lines in json.loads(row["sections"])
        )
        return cls(row["text"], row["title"], sections, row["problem"], row.get("damaged", False))

    @classmethod
    def join(cls, parts: list[Extract]) -> Self:
        """The parts in order, with a blank line between them and the first title found."""
        parts = [part for part in parts if part.text.strip()]
        sections: list[Section] = []
        offset = 0
        for part in parts:
            sections += [section._replace(start=section.start + offset) for section in part.sections]
            offset += len(part.text) + 2
        title = next((part.title for part in parts if part.title), "")
        return cls("\n\n".join(part.text for part in parts), title, tuple(sections))
