"""Politeness: one request at a time to a site, with a pause between their starts."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from protego import Protego

from noesis_assets.resources.fetcher.addresses import FetchError

LONGEST_WAIT = 60  # seconds; a site that asks for more is left for later


class Host:
    def __init__(self) -> None:
        self.robots: Protego | FetchError | None = None
        self.robots_until = 0.0
        self.robots_lock = threading.Lock()
        self.crawl_delay = 0.0
        self._turn = threading.Lock()
        self._last_start = self._not_before = float("-inf")

    @contextmanager
    def turn(self, delay: float) -> Iterator[None]:
        with self._turn:
            due = max(self._not_before, self._last_start + max(delay, self.crawl_delay))
            if (wait := due - time.monotonic()) > LONGEST_WAIT:
                raise FetchError(f"its server asks for a pause of {wait:,.0f} s")
            time.sleep(max(wait, 0))
            self._last_start = time.monotonic()
            yield

    def obey(self, crawl_delay: float) -> None:
        """A long delay counts from the first page, or no page could ever follow robots.txt."""
        self.crawl_delay = crawl_delay
        if crawl_delay > LONGEST_WAIT:
            self._last_start = float("-inf")

    def pause(self, seconds: float) -> None:
        """For every page of the site."""
        self._not_before = max(self._not_before, time.monotonic() + min(seconds, 24 * 3600))
