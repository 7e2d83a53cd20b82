"""The time until a page of the web app is shown, in Chromium."""

import time
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

from tests.test_browser import _QUIET, CHROMIUM


def page_times(address: str, key: str, pages: dict[str, str]) -> Iterator[tuple[str, float]]:
    """Each is loaded twice from a blank tab, and timed the second time."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET).new_page()

        def load(page: str) -> float:
            tab.goto("about:blank")
            started = time.perf_counter()
            tab.goto(f"{address}/#{page}")
            tab.wait_for_function("() => document.querySelector('main:not([aria-busy]) > *')")
            return time.perf_counter() - started

        load(f"key={key}")
        for name, page in pages.items():
            load(f"/{page}")
            seconds = load(f"/{page}")
            assert tab.is_visible("nav") and not tab.locator("main .empty").count(), tab.inner_text("main")
            yield name, seconds
