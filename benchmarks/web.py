"""Fetching 50 pages from 10 loopback sites through `noesis up`, beside the slowest site's 5 pages alone.

python -m benchmarks.web

A site takes from 0.1 to 1 s for each reply. The settings are the defaults, but for `web.allow_hosts`.
"""

import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.measure import noesis
from benchmarks.running import UP, address_of, running, wait_until_idle
from tests.support.files import paragraph
from tests.support.sites import Site, page
from tests.support.waiting import eventually


def seconds_to_review(client: httpx.Client, latencies: list[float]) -> float:
    urls = [
        site.put(f"/{n}", page(site.host, *(paragraph((site.host, n, part)) for part in range(20))))
        for site in map(Site, latencies)
        for n in range(5)
    ]
    started = time.perf_counter()
    session_id = client.post("crawler/fetch-for-review", json={"urls": urls}).json()["session_id"]
    items = eventually(
        lambda: (
            (r := client.get(f"crawler/review-session/{session_id}").json())["status"] == "ready"
            and r["items"]
        )
    )
    assert {item["state"] for item in items} == {"ready"}
    return time.perf_counter() - started


def main() -> None:
    latencies = [n / 10 for n in range(1, 11)]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        (home / "docs").mkdir()
        headers = {"Authorization": f"Bearer {noesis(home, 'key', 'create').report['key']}"}
        with running(UP, home, NOESIS_WEB__ALLOW_HOSTS='["127.0.0.1"]') as up:
            client = httpx.Client(base_url=f"{address_of(home)}/api/v1/", headers=headers, trust_env=False)
            wait_until_idle(up)
            for name, sites in (
                ("first call", latencies),
                ("later call", latencies),
                ("slowest site alone", latencies[-1:]),
            ):
                print(f"{name}: {seconds_to_review(client, sites):.1f} s")
    print(f"the sites' replies, robots.txt included, add up to {6 * sum(latencies):.1f} s")


if __name__ == "__main__":
    main()
