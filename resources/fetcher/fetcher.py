"""Fetching a page as a good robot does."""

import threading
import time
from http import HTTPStatus

from cachetools import LRUCache
from protego import Protego
from yarl import URL

from noesis_assets.config.settings import WebSettings
from noesis_assets.domain.retry_after import seconds_asked
from noesis_assets.resources.fetcher.addresses import FetchError, checked
from noesis_assets.resources.fetcher.hosts import LONGEST_WAIT, Host
from noesis_assets.resources.fetcher.request import AGENT, SUCCESSES, Response, request

NOT_MODIFIED = 304
_REDIRECTS = (301, 302, 303, 307, 308)
_ATTEMPTS = 3
_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks that 500 KiB be read
_ROBOTS_SECONDS, _ROBOTS_FAILURE_SECONDS = 3600, 5


class Fetcher:
    """Thread-safe. All that share one share its politeness."""

    def __init__(self) -> None:
        self._hosts: LRUCache[URL, Host] = LRUCache(1000)
        self._guard = threading.Lock()

    def fetch(self, url: str, settings: WebSettings, conditions: dict[str, str] | None = None) -> Response:
        """A success, or with `conditions` also a 304. Raises FetchError."""
        most = int(settings.max_mb * 1e6)
        response = self._follow(checked(url), settings, conditions or {}, most, obeying=True)
        if response.status not in SUCCESSES and not (conditions and response.status == NOT_MODIFIED):
            raise FetchError(f"its server answered {_named(response.status)}", response.status)
        if len(response.data) > most:
            raise FetchError(f"it is larger than {settings.max_mb:g} MB (web.max_mb)")
        return response

    def _follow(
        self, url: URL, settings: WebSettings, headers: dict[str, str], most: int, obeying: bool
    ) -> Response:
        for _ in range(settings.max_redirects + 1):
            if obeying and not self._robots(url, settings).can_fetch(str(url), AGENT):
                raise FetchError(f"the robots.txt of {url.raw_authority} forbids it")
            response = self._ask(url, settings, headers, most)
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return response
            try:
                url = checked(response.headers["Location"], url)
            except FetchError as error:
                raise FetchError(f"it redirects, and {error}") from None
        raise FetchError(f"it redirects over {settings.max_redirects} times (web.max_redirects)")

    def _ask(self, url: URL, settings: WebSettings, headers: dict[str, str], most: int) -> Response:
        host = self._host(url)
        for attempt in range(_ATTEMPTS):
            with host.turn(settings.delay_seconds):
                response = request(url, headers, settings, most)
                asked = response.headers.get("Retry-After")
                if not (response.status == 429 or (response.status == 503 and asked)):
                    break
                host.pause(wait := seconds_asked(asked) if asked else 2**attempt)
            if wait > LONGEST_WAIT:
                break
        return response

    def _robots(self, url: URL, settings: WebSettings) -> Protego:
        host = self._host(url)
        with host.robots_lock:
            if host.robots is None or time.monotonic() > host.robots_until:
                try:
                    host.robots, lasts = self._read_robots(url, settings), _ROBOTS_SECONDS
                    host.obey(host.robots.crawl_delay(AGENT) or 0)
                except FetchError as error:  # kept for a moment, so that a dead site costs one time-out
                    host.robots, lasts = error, _ROBOTS_FAILURE_SECONDS
                host.robots_until = time.monotonic() + lasts
            if isinstance(host.robots, FetchError):
                raise FetchError(str(host.robots))
            return host.robots

    def _read_robots(self, url: URL, settings: WebSettings) -> Protego:
        """As in RFC 9309, a missing file allows everything and a failing one nothing."""
        settings = settings.model_copy(update={"max_redirects": 5})
        response = self._follow(url.with_path("/robots.txt"), settings, {}, _ROBOTS_BYTES, obeying=False)
        if response.status == 429 or response.status >= 500:
            raise FetchError(f"the robots.txt of {url.raw_authority} answered {_named(response.status)}")
        return Protego.parse(response.data.decode("utf-8-sig", "replace"))

    def _host(self, url: URL) -> Host:
        with self._guard:
            return self._hosts.setdefault(url.origin(), Host())


def _named(status: int) -> str:
    return next((f"{status} {known.phrase}" for known in HTTPStatus if known == status), str(status))
