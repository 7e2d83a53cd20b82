"""A page as it was at one moment, with its text."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from functools import cached_property
from typing import Self

import filetype

from noesis_assets.domain.batching import in_flight
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.paths import split_path
from noesis_assets.reading.formats import UNTYPED
from noesis_assets.resources.converter.job import Unavailable
from noesis_assets.resources.fetcher.addresses import FetchError, page_path
from noesis_assets.resources.fetcher.fetcher import NOT_MODIFIED, Fetcher
from noesis_assets.resources.fetcher.request import Response
from noesis_assets.resources.store.pages import change_name
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.extraction import Extractor, File
from noesis_assets.stages.placements import default_title
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.source import web_source

_IN_FLIGHT = 64
_HTML = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)")
# Some servers send their error pages with status 200. A page about an error is longer.
_ERROR_TITLE = re.compile(
    r"(?i)(?:^|[|:–—-] )(?:(?:error )?[45]\d\d|(?:[45]\d\d\W+)?(?:(?:page |file )?not found|forbidden|"
    r"access denied|internal server error|bad gateway|service (?:temporarily )?unavailable|just a moment|"
    r"error|database error|error establishing a database connection|under maintenance))"
    r"[.!]*(?:$| [|:–—-])"
)
_ERROR_PAGE_CHARS = 600


@dataclass(frozen=True)
class Snapshot:
    url: str
    final_url: str
    media_type: str
    etag: str
    last_modified: str
    extract: Extract
    data: bytes

    @cached_property
    def file(self) -> File:
        return _file(self.url, self.media_type, self.data)

    @property
    def title(self) -> str:
        return self.extract.title or default_title(self.url)

    @property
    def text_hash(self) -> str:
        return digest(self.extract.title, self.extract.text)

    def to_bytes(self) -> bytes:
        head = [
            self.url,
            self.final_url,
            self.media_type,
            self.etag,
            self.last_modified,
            self.extract.to_row(),
        ]
        return json.dumps(head).encode() + b"\n" + self.data

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        head, _, data = stored.partition(b"\n")
        url, final_url, media_type, etag, last_modified, row = json.loads(head)
        return cls(url, final_url, media_type, etag, last_modified, Extract.from_row(row), data)


Outcome = Snapshot | FetchError | None  # None: not modified


class PageReader:
    """Fetches and converts, in memory alone."""

    def __init__(self, workspace: Workspace, fetcher: Fetcher | None = None) -> None:
        self._workspace = workspace
        self._fetcher = fetcher or Fetcher()
        self._extractor = Extractor(workspace, web_source(workspace), save=False)

    def read_all(
        self, urls: Iterable[str], known: Mapping[str, Row] | None = None
    ) -> Iterator[list[tuple[str, Outcome]]]:
        """Yields them as they finish. The requests for `known` pages are conditional."""
        ordered = _by_turns(list(urls), lambda url: split_path(page_path(url))[0])
        with self._workspace.progress("Fetching", len(ordered)) as advance:
            for finished in in_flight(
                lambda url: self._read(url, (known or {}).get(url)), ordered, _IN_FLIGHT
            ):
                yield finished
                advance(len(finished))

    def approved(self, page: Row) -> Extract:
        data = self._workspace.store.pages.contents.read(page["content_hash"])
        return self._extractor.preview(_file(page["url"], page["media_type"], data), data)

    def reads_the_same(self, page: Row, snapshot: Snapshot) -> bool:
        """Many pages have other bytes at each request, in their scripts and navigation."""
        if snapshot.file.content_hash == page["content_hash"]:
            return True
        approved = self.approved(page)
        return (approved.title, approved.text) == (snapshot.extract.title, snapshot.extract.text)

    def may_be_something_else(self, page: Row, snapshot: Snapshot) -> bool:
        """Whether an error page, a login form or a site's home page may have taken this page's place."""
        old, new = self.approved(page), snapshot.extract
        is_unlike = old.title != new.title and len(new.text) < len(old.text) / 2
        is_error = bool(_ERROR_TITLE.search(new.title)) and not _ERROR_TITLE.search(old.title)
        return snapshot.final_url != page["final_url"] or is_unlike or is_error

    def pending(self, page: Row) -> Snapshot:
        return Snapshot.from_bytes(self._workspace.store.pages.changes.read(change_name(page)))

    def _read(self, url: str, page: Row | None) -> Outcome:
        asked = {"If-None-Match": page["etag"], "If-Modified-Since": page["last_modified"]} if page else {}
        try:
            conditions = {name: value for name, value in asked.items() if value}
            response = self._fetcher.fetch(url, self._workspace.settings.web, conditions)
            return None if response.status == NOT_MODIFIED else self._convert(page_path(url), response)
        except FetchError as error:
            return error
        except Unavailable as error:
            return FetchError(str(error))

    def _convert(self, url: str, response: Response) -> Snapshot:
        media_type = _media_type(response)
        extract = self._extractor.preview(_file(url, media_type, response.data), response.data)
        if not extract.text.strip():
            raise FetchError(f"it cannot be read ({extract.problem or 'it is empty'})")
        if len(extract.text) < _ERROR_PAGE_CHARS and _ERROR_TITLE.search(extract.title):
            raise FetchError("its server sent an error page")
        etag, last_modified = (_plain(response.headers.get(name, "")) for name in ("ETag", "Last-Modified"))
        return Snapshot(url, str(response.url), media_type, etag, last_modified, extract, response.data)


def _file(url: str, media_type: str, data: bytes) -> File:
    return File("", url, hashlib.sha256(data).hexdigest(), len(data), "", media_type)


def _media_type(response: Response) -> str:
    """A document's own first bytes count for more than the header, which download links seldom get right."""
    header = Message()
    header["Content-Type"] = _plain(response.headers.get("Content-Type", "")) or UNTYPED
    essence, charset = header.get_content_type(), header.get_content_charset()
    found = filetype.guess_mime(response.data) or ""
    if found.startswith(("application/pdf", "application/vnd.openxml")) or (
        found and essence.endswith("octet-stream")
    ):
        return found
    if essence.endswith(("octet-stream", "download")):
        essence = "text/html" if _HTML.match(response.data) else UNTYPED
    return f"{essence}; charset={charset}" if charset else essence


def _plain(value: str) -> str:
    """A header that we may store and send back."""
    return value if value.isascii() and value.isprintable() and len(value) <= 200 else ""


def _by_turns(urls: list[str], site: Callable[[str], str]) -> list[str]:
    """Each site's first, then each one's second, so that no site holds up the others."""
    seen: Counter[str] = Counter()

    def turn(url: str) -> int:
        seen[site(url)] += 1
        return seen[site(url)]

    return sorted(urls, key=turn)
