"""A document's path, which is relative to its source or, for a web page, its URL."""

from urllib.parse import urlsplit


def is_url(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def split_path(path: str) -> tuple[str, str]:
    """The folder and the name. A page's folder is its site, since the slashes in a URL need not nest."""
    if not is_url(path):
        folder, _, name = path.rpartition("/")
        return folder, name
    site = "://".join(urlsplit(path)[:2])
    return (site, path.removeprefix(site)) if path != site else ("", site)
