"""The web app in headless Chromium, against a real `noesis up`."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from noesis_assets.orchestration.instance import open_instance
from tests.support.sites import page
from tests.support.waiting import eventually
from tests.test_end_to_end import NOESIS, running

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "<img src=x onerror=alert(1)>"
_QUIET = [
    "--disable-quic",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_from_pasting_urls_to_finding_the_approved_page_by_keyboard(world, site, server):
    world.model = None
    world.configure(sources={}, ask={"model": "openai/chat", "api_base": server.url})
    server.choice = lambda prompt: (f"Clams [1] and kelp [7]. {MARKUP}", "stop")
    escaped = MARKUP.replace("<", "&lt;")
    wanted = site.put("/walrus", page(f"Walruses {escaped}", f"The walrus eats clams. {escaped}"))
    unwanted = site.put("/otter", page("Otters", "The otter eats clams."))
    expect.set_options(timeout=60_000)
    with (
        running(world, *NOESIS, "up", "--json", "--port=0", "--dagster-port=0") as up,
        sync_playwright() as playwright,
    ):
        urls = json.loads("".join(up.stdout.readline() for _ in range(5)))
        tab, faults = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET).new_page(), []
        tab.on("pageerror", faults.append)
        tab.on("request", lambda request: request.url.startswith(urls["url"]) or faults.append(request.url))

        def press(control, key="Enter"):
            for _ in range(40):
                if control.evaluate("element => element === document.activeElement"):
                    return tab.keyboard.press(key)
                tab.keyboard.press("Tab")
            raise AssertionError(f"Tab never reaches {control}")

        tab.goto(urls["sign_in_url"])
        expect(tab.get_by_label("URLs")).to_be_focused()
        assert "key" not in tab.url
        tab.keyboard.type(f"{wanted}\n{unwanted}\nnonsense")
        press(tab.get_by_role("button", name="Fetch for review"))
        expect(tab.get_by_text("2 pages to review")).to_be_visible()
        press(tab.get_by_label(f"Walruses {MARKUP}"), "Space")
        press(tab.get_by_role("button", name="Ingest 1 page"))
        expect(tab.get_by_text("1 page is now searchable")).to_be_visible()
        press(tab.get_by_role("link", name="Search", exact=True))
        expect(tab.get_by_label("Query")).to_be_focused()
        tab.keyboard.type("eating clams\n")
        expect(tab.locator(".hit mark")).to_have_text(["eats", "clams"])
        press(tab.get_by_role("link", name=f"Walruses {MARKUP}"))
        expect(tab.locator(".cited")).to_contain_text(f"clams. {MARKUP}")

        press(tab.get_by_role("link", name="Ask"))
        expect(tab.get_by_label("Question")).to_be_focused()
        tab.keyboard.type("what does a walrus eat\n")
        expect(tab.locator(".answer")).to_have_text(f"Clams [1] and kelp. {MARKUP}")
        assert tab.locator("main img").count() == 0
        press(tab.get_by_role("link", name="[1]"))
        expect(tab.locator(".cited")).to_be_visible()

        with open_instance(world.workspace().home) as instance:
            eventually(
                lambda: [
                    run for run in instance.get_runs() if run.is_success and "noesis/trace_id" in run.tags
                ]
            )
            press(tab.get_by_role("link", name="Why"))
            run_url = tab.get_by_role("link", name="Open its Dagster run").get_attribute("href")
            assert instance.get_run_by_id(run_url.removeprefix(f"{urls['dagster_url']}/runs/"))
        assert (faults, tab.locator("main img").count()) == ([], 0)


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_the_summaries_of_a_large_folder_are_shown_in_parts(served):
    served.configure(summaries={"enabled": True})
    for number in range(203):
        served.write(f"{number}.md", f"Note {number}.")
    served.sync()
    with (
        running(served, *NOESIS, "up", "--json", "--port=0", "--dagster-port=0") as up,
        sync_playwright() as playwright,
    ):
        urls = json.loads("".join(up.stdout.readline() for _ in range(5)))
        tab = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET).new_page()
        tab.goto(urls["sign_in_url"])
        tab.get_by_role("link", name="Summaries").click()
        files, more = tab.locator(".branches strong"), tab.locator(".tree button")
        assert (more.inner_text(), files.count()) == ("Show more (3 left)", 200)
        more.click()
        assert sorted(files.all_inner_texts()) == sorted(f"{number}.md" for number in range(203))
        assert more.count() == 0
