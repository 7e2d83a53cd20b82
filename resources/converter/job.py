"""What a worker is asked to do."""

from dataclasses import dataclass

from noesis_assets.config.settings import Limits, ReadingSettings
from noesis_assets.domain.extract import Extract
from noesis_assets.reading.formats import Format


@dataclass(frozen=True)
class Job:
    data: bytes
    kind: Format
    limits: Limits
    reading: ReadingSettings
    path: str = ""  # of source code, to tell its language
    share: tuple[int, int] | None = None  # of a long PDF's pages: which, and of how many


class Long:
    """The reply for a PDF that several workers should share."""


class Refused(Exception):
    """The file cannot be converted, and waiting for its writer would not help."""


class Damaged(Exception):
    """The file cannot be converted as it is now; it may be half written."""


class Unavailable(Exception):
    """This machine cannot convert the file for now, through no fault of the file."""


ENCRYPTED = "encrypted: save a copy without a password"


def check_pages(count: int, limits: Limits) -> None:
    if count > limits.pages:
        raise Refused(f"too large: {count} pages, over {limits.pages} (limits.pages)")


def requiring_text(extract: Extract) -> Extract:
    if extract.problem or extract.text.strip():
        return extract
    return Extract(problem="no text: it is blank, or holds only pictures or scripts")
