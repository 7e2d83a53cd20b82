"""The fetcher, against loopback sites that the tests start."""

import gzip
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from noesis_assets.config.settings import WebSettings
from noesis_assets.resources.fetcher.addresses import FetchError, checked, is_public
from noesis_assets.resources.fetcher.fetcher import Fetcher
from noesis_assets.web.snapshots import PageReader
from tests.support import files
from tests.support.sites import Site, page


def settings(site, **given):
    return WebSettings(**{"allow_hosts": [site.host], "delay_seconds": 0} | given)


def refusal(url, given, fetcher=None):
    with pytest.raises(FetchError) as error:
        (fetcher or Fetcher()).fetch(url, given)
    return str(error.value)


def test_address_classes():
    private = """
        127.0.0.1 127.255.0.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192
        198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00::2
        fec0::1 ff02::1 2001:db8::1
        ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1
    """
    public = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    assert [address for address in [*private.split(), *public] if is_public(address)] == public


def test_a_url_has_one_spelling():
    spellings = {
        " HTTP://Example.COM:80#top ": "http://example.com/",
        "https://example.com/a/../b c?q=é": "https://example.com/b%20c?q=%C3%A9",
        "https://bücher.example/a%2Fb?x=1%262": "https://xn--bcher-kva.example/a%2Fb?x=1%262",
    }
    assert {given: str(checked(given)) for given in spellings} == spellings
    for wrong in (
        "file:///etc/hosts",
        "ftp://a/b",
        "/etc/hosts",
        "http://",
        "http://a:b/",
        "http://u:p@a/",
        "http://a/\r\nX: y",
    ):
        with pytest.raises(FetchError):
            checked(wrong)


def test_loopback_is_refused_by_any_name_and_at_each_redirect(site):
    with closing(Site()) as inner:
        url, port = inner.put("/", "secret"), inner.server_port
        for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
            assert "web.allow_hosts" in refusal(f"http://{host}:{port}/", settings(site))
        for host in ("2130706433", "127.1", "0x7f.0.0.1"):
            refusal(f"http://{host}:{port}/", settings(site))
        assert "web.allow_hosts" in refusal(site.put("/out", (302, {"Location": url}, "")), settings(site))
        assert "only URLs" in refusal(site.put("/file", (302, {"Location": "file:///a"}, "")), settings(site))
        assert "web.allow_hosts" in refusal(
            site.put("/a", "a"), settings(site), _with_robots(site, (302, {"Location": url}, ""))
        )
        assert inner.requests == []
        assert Fetcher().fetch(url, settings(site, allow_hosts=["127.0.0.1"])).data == b"secret"


def _with_robots(site, reply):
    site.put("/robots.txt", reply)
    return Fetcher()


def test_robots(site):
    fetcher = _with_robots(
        site, "User-agent: *\nDisallow: /\n\nUser-agent: noesis\nDisallow: /*.pdf$\nDisallow: /private"
    )
    assert fetcher.fetch(site.put("/open", "a"), settings(site)).data == b"a"
    for url in (site.put("/a.pdf", "a"), site.put("/moved", (301, {"Location": "/private/a"}, ""))):
        assert "forbids" in refusal(url, settings(site), fetcher)
    assert [path for path, *_ in site.requests] == ["/robots.txt", "/open", "/moved"]
    assert "robots.txt" in refusal(site.put("/open", "a"), settings(site), _with_robots(site, (500, {}, "")))


def test_requests_to_a_site_keep_their_distance(site):
    fetcher, urls = (
        _with_robots(site, "User-agent: *\nCrawl-delay: 0.2"),
        [site.put(f"/{n}", "a") for n in range(3)],
    )
    started = time.monotonic()
    list(ThreadPoolExecutor(3).map(lambda url: fetcher.fetch(url, settings(site)), urls))
    assert time.monotonic() - started >= 0.6
    fetcher = _with_robots(site, "User-agent: *\nCrawl-delay: 120")
    assert fetcher.fetch(urls[0], settings(site)).data == b"a"
    assert "pause" in refusal(urls[1], settings(site), fetcher)


def test_retry_after_is_waited_for_or_holds_the_whole_site(site):
    replies = iter([(429, {"Retry-After": "1"}, ""), "here"])
    fetcher = Fetcher()
    assert fetcher.fetch(site.put("/a", lambda _: next(replies)), settings(site)).data == b"here"
    assert site.requests[-1][2] - site.requests[-2][2] >= 1
    assert "503" in refusal(site.put("/b", (503, {"Retry-After": "3600"}, "")), settings(site), fetcher)
    assert "pause" in refusal(site.put("/c", "c"), settings(site), fetcher)
    assert (site.statuses("/b"), site.statuses("/c")) == ([503], [])


def test_limits(site):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        for _ in range(200):
            handler.wfile.write(b"a")
            time.sleep(0.05)

    bomb = gzip.compress(bytes(10_000_000)) * 100
    cases = {
        "web.max_mb": (200, {"Content-Encoding": "gzip"}, bomb),
        "web.max_redirects": (307, {"Location": "/case"}, ""),
        "cut off": (200, {"Content-Length": 100}, "half"),
        "206": (206, {}, "part"),
        "304": (304, {}, ""),
    }
    for cause, reply in cases.items():
        assert cause in refusal(site.put("/case", reply), settings(site, max_mb=1))
    assert "web.timeout_seconds" in refusal(site.put("/slow", drip), settings(site, timeout_seconds=1))


def test_sites_are_fetched_side_by_side(world):
    meeting = threading.Barrier(10, timeout=30)
    with ExitStack() as stack:
        sites = [stack.enter_context(closing(Site())) for _ in range(10)]
        world.configure(web={"allow_hosts": ["127.0.0.1"], "delay_seconds": 0})
        reply = 200, {"Content-Type": "text/plain"}, "words"
        urls = [site.put(f"/{n}", lambda _: (meeting.wait(), reply)[1]) for site in sites for n in range(10)]
        assert [snapshot.extract.text for snapshot in read(world, *urls)] == ["words"] * 100


def read(world, *urls):
    found = dict(itertools.chain.from_iterable(PageReader(world.workspace()).read_all(urls)))
    return [found[url] for url in urls]


def test_formats_and_encodings(world, site):
    czech = "Příliš žluťoučký kůň"
    cases = [
        ("/a.php?x=1.pdf", "text/html; charset=windows-1250", page("A", czech).encode("cp1250"), czech),
        ("/meta", "text/html", f"<meta charset=iso-8859-2><p>{czech}".encode("iso-8859-2"), czech),
        ("/bare", None, page("A", czech).encode(), czech),
        ("/wide", "TEXT/HTML; charset=nonsense", page("A", czech).encode("utf-16"), czech),
        ("/old", "text/html", page("A", "Café déjà vu, très été").encode("cp1252"), "Café déjà vu"),
        (
            "/notes.md",
            "text/plain; charset=cp1250",
            f"# Title\r\n\r\n{czech}".encode("cp1250"),
            f"# Title\n\n{czech}",
        ),
        ("/code.py", "text/plain", b"def f():\n    pass", "def f():\n    pass"),
        ("/data", "application/ld+json", b'{"a": "caf\\u00e9"}', "café"),
        ("/download?id=1", "application/octet-stream", files.pdf("walrus report"), "walrus report"),
        ("/wrong", "text/html", files.pdf("walrus again"), "walrus again"),
    ]
    urls = [site.put(path, (200, {"Content-Type": kind}, body)) for path, kind, body, _ in cases]
    for snapshot, (path, *_, text) in zip(read(world, *urls), cases, strict=True):
        assert text in snapshot.extract.text, path
    unfit = {
        "unsupported": (200, {"Content-Type": "video/mp4"}, "a"),
        "no text": "<script>app()</script>",
        "error page": page("404 Not Found | Shop", "Sorry."),
    }
    for error, cause in zip(
        read(world, *(site.put(f"/{n}", r) for n, r in enumerate(unfit.values()))), unfit, strict=True
    ):
        assert cause in str(error)


def test_navigation_goes_and_content_stays(world, site):
    links = '<a href="/a">DROP one</a> <a href="/b">DROP two</a>'
    pages = [
        "<header>DROP</header><nav>DROP</nav><p>KEEP first</p><h1>KEEP</h1><footer>DROP</footer>",
        f'<div class="top-menu">{links}</div><div class="menu"><p>KEEP soup</p></div>'
        '<div id="cookie-banner">DROP</div>',
        f'<div>DROP</div><main><article><header><h1>KEEP<a href="#a">¶</a></h1></header>'
        f"<aside>KEEP note</aside><aside>{links}</aside></article></main>",
        "<header><h1>KEEP title</h1>DROP</header><p>KEEP a much longer text outside</p><main>KEEP</main>",
        "<nav>DROP? no: unclosed<main>KEEP all of this text, which is the longer part</main>",
        '<div class="navheader">DROP this title <a href="/a">Up</a></div><pre>KEEP <b>KEEP</b></pre>',
        '<nav><a href="/a">KEEP, for it is all there is</a></nav>',
    ]
    for html, snapshot in zip(
        pages, read(world, *(site.put(f"/{n}", p) for n, p in enumerate(pages))), strict=True
    ):
        text = snapshot.extract.text
        assert (text.count("KEEP"), "DROP" in text, "¶" in text) == (html.count("KEEP"), False, False), html
