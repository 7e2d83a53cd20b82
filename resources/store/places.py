"""What the store does with small files, in a folder or in a bucket."""

import json
from collections.abc import Iterator
from pathlib import Path

from noesis_assets.domain.atomic import write_atomically
from noesis_assets.resources.bucket import BucketPath

type Place = Path | BucketPath


def write(file: Place, content: str | bytes) -> None:
    """A crash leaves the old content or the new."""
    if isinstance(file, Path):
        write_atomically(file, content)
    else:
        file.write_bytes(content.encode() if isinstance(content, str) else content)


def entries(folder: Place, suffix: str = "") -> list[Place]:
    """By name, and none if the folder is missing."""
    try:
        return sorted((entry for entry in folder.iterdir() if entry.name.endswith(suffix)), key=str)
    except FileNotFoundError:
        return []


def files_below(folder: Place) -> Iterator[Place]:
    if isinstance(folder, BucketPath):
        return folder.objects()
    return (file for file in folder.rglob("*") if file.is_file())


def mark(place: Place) -> str:
    """Changes when a file is written, or a local folder's entries change. Empty if it is missing."""
    try:
        return f"{place} {place.stat().st_ctime_ns if isinstance(place, Path) else place.stat()}"
    except FileNotFoundError, NotADirectoryError:
        return ""


def version_mark(table: Place) -> str:
    """Changes with every commit to a LanceDB table."""
    versions = table / "_versions"
    if isinstance(versions, BucketPath):  # the names count down
        return repr(versions.first())
    try:  # the hint is replaced after each commit, which covers two within a tick of the clock
        hinted = json.loads((versions / "latest_version_hint.json").read_bytes())["version"]
    except OSError, ValueError:
        return mark(versions)
    unhinted = versions / f"{2**64 - 2 - hinted}.manifest"  # of a commit that was killed before that
    return f"{mark(versions)} {hinted} {mark(unhinted)}"
