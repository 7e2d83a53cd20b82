"""Writing one summary: free where that is as good, else in as few prompts as fit the model."""

from collections.abc import Generator
from typing import NamedTuple

from noesis_assets.chunking.boundaries import split
from noesis_assets.parsing.outline import FUNCTION
from noesis_assets.summaries.brief import Brief
from noesis_assets.summaries.nodes import FOLDER, SOURCE
from noesis_assets.summaries.prompts import task_of

_RANKED_CHARS = 80  # enough to tell long names apart, so that a group's bounds stay where they are

Writing = Generator[list[str], list[str], str]
"""Yields prompts that can be sent together, is sent their replies, and returns the summary."""


class Unshrinkable(Exception):
    """The replies are no shorter than what they sum up."""


class Written(NamedTuple):
    text: str
    writer: str
    replies: dict[str, str]  # all that went into it, by key


def is_copy_of_input(brief: Brief) -> bool:
    """A function with no neighbours is its analysis, and a folder with one child is that child."""
    return len(brief.parts) == 1 and brief.node.kind in (FUNCTION, FOLDER, SOURCE)


def prompts_for(brief: Brief, max_chars: int) -> Writing:
    """Material that is too long is cut into groups that stay put under edits, and those are summed up."""
    task = task_of(brief, max_chars)
    material, is_reduced = task.material, False
    while len(material) > max_chars:
        spans = split(material, max_chars, task.is_prose and not is_reduced, _RANKED_CHARS)
        replies = yield [task.prompt(material[start:end].strip(), True, is_reduced) for start, end in spans]
        if len(reduced := "\n\n".join(replies)) >= len(material):
            raise Unshrinkable
        material, is_reduced = reduced, True
    (summary,) = yield [task.prompt(material, False, is_reduced)]
    return summary
