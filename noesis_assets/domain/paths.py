"""A document's path, which is relative to its source or, for a web page, its URL."""

import re
from collections.abc import Iterator

_SITE = re.compile(r"https?://[^/]*")


def is_url(path: str) -> bool:
    return bool(_SITE.match(path))


def split_path(path: str) -> tuple[str, str]:
    """The folder and the name. A page's folder is its site, since the slashes in a URL need not nest."""
    if not (found := _SITE.match(path)):
        folder, _, name = path.rpartition("/")
        return folder, name
    site = found[0]
    return (site, path.removeprefix(site)) if path != site else ("", site)


def folders_above(path: str) -> Iterator[str]:
    """Up to the source's root, which is the empty one."""
    while path:
        path = split_path(path)[0]
        yield path
