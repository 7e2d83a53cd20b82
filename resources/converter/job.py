"""What a worker is asked to do."""

from dataclasses import dataclass

from noesis_assets.config.settings import Limits, ReadingSettings
from noesis_assets.reading.formats import Format


@dataclass(frozen=True)
class Job:
    data: bytes
    kind: Format
    limits: Limits
    reading: ReadingSettings
    path: str = ""  # of source code, to tell its language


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
