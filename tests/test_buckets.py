"""A store and a source in S3, and locks in PostgreSQL, on the real servers."""

import shutil
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from noesis_assets.domain.errors import StoreError, UsageError
from noesis_assets.resources.store.keys import Keys
from noesis_assets.resources.store.locks import is_worked_on, working_on
from noesis_assets.resources.store.places import files_below
from noesis_assets.resources.store.table import Table
from noesis_assets.syncing.sync import dry_run
from noesis_assets.upkeep.forget import forget
from tests.support.api import Api
from tests.support.files import prose, word


@pytest.fixture
def stored(coded, servers):
    coded.configure(store={"uri": f"s3://{servers.bucket()}/a store", "locks": servers.database()})
    return coded


@pytest.fixture
def put(world, servers):
    """The world's source is the prefix `docs` of a bucket."""
    world.bucket = servers.bucket()
    world.configure_source(location=f"s3://{world.bucket}/docs")

    def put(key, content):
        if content is None:
            return servers.s3.delete_object(Bucket=world.bucket, Key=key)
        return servers.s3.put_object(Bucket=world.bucket, Key=key, Body=content)

    return put


@pytest.mark.slow
def test_a_store_in_a_bucket_is_all_that_matters(stored):
    stored.write("a.md", prose("a"))
    stored.write("secret.md", "MARKwalrus")
    stored.write("b.py", "def f():\n    return g(1) + 2\n\ndef g(x):\n    return x * f()\n")
    stored.sync()
    stored.tag("a.md", "kept")
    key, _ = Keys(stored.workspace().layout.keys).create("default", "")
    shutil.rmtree(stored.home / ".noesis")
    assert stored.embeds() == stored.llm_calls() == 0
    assert Keys(stored.workspace().layout.keys).find(key).tenant == "default"
    assert stored.workspace().layout.tenants() == ["default"]
    reader = stored.workspace()
    before = reader.store.chunks.remembered(Table.count)
    stored.write("a.md", prose("a", 4) + "\n\npenguin")
    assert dry_run(stored.workspace()).counts["modified"] == stored.sync().counts["modified"] == 1
    assert stored.found("penguin", tags=["kept"]) == ["a.md"]
    assert reader.store.chunks.remembered(Table.count) == reader.store.chunks.count() > before
    forget(stored.workspace(), "secret.md")
    assert not [file for file in files_below(reader.layout.root) if b"MARKwalrus" in file.read_bytes()]
    stored.delete("secret.md")
    stored.assert_exact()


@pytest.mark.slow
def test_reviewed_pages_and_keys_live_in_the_bucket_and_an_outage_is_a_503(
    stored, site, servers, monkeypatch
):
    url = site.put("/a", "<h1>Ice</h1><p>The walrus sleeps.</p>")
    with closing(Api(stored)) as api:
        assert api.approve(url)["completed"] == [url]
        assert api.found("walrus") == [url]
        assert not (stored.home / ".noesis/store").exists()
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        assert "store" in api.get("search", 503, q="walrus")["detail"]
        assert api.client.get("/api/v1/search?q=walrus").status_code == 401  # no key is looked up


def test_postgres_locks_hold_between_stores_and_a_lost_one_stops_the_writer(stored, servers):
    first, second = stored.workspace().store, stored.workspace().store
    with (
        first.stage_lock("docs", "chunks"),
        first.stage_lock("docs", "chunks"),
        working_on(first.layout, "docs"),
    ):
        assert is_worked_on(second.layout, "docs")
        with pytest.raises(TimeoutError), second.stage_lock("docs", "chunks", wait=False):
            pass
        database = first.layout.lock_server.rpartition("/")[2]
        servers.query(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{database}'"
        )
        with (
            second.stage_lock("docs", "chunks", wait=False),
            pytest.raises(StoreError, match=r"store\.locks"),
        ):
            first.commits.append([{"source": "docs", "commit": "late"}])
    assert not is_worked_on(second.layout, "docs")
    assert first.commits.rows() == []


def test_a_second_machine_without_shared_locks_may_read_but_not_write(world, servers, monkeypatch, tmp_path):
    world.configure(store={"uri": f"s3://{servers.bucket()}"})
    world.write("a.md", "walrus")
    world.sync()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "elsewhere"))
    world.write("a.md", "penguin")
    with pytest.raises(StoreError, match=r"same store\.locks"):
        world.sync()
    assert world.found("walrus") == ["a.md"]


def test_a_bucket_is_synced_by_listing_and_etag(world, put):
    for key, content in {
        "docs/a.md": prose("a"),
        "docs/in side/é+%.docx": word("Title", "walrus"),
        "docs/empty/": "",
        "docs/.noesisignore": "*.log",
        "docs/run.log": "noise",
        "docs/.env": "KEY=1",
        "docs-old/b.md": "a longer prefix",
    }.items():
        put(key, content)
    assert world.embeds() == 4
    ids = world.ids()
    assert set(ids) == {"a.md", "in side/é+%.docx"}
    put("docs/moved.md", prose("a"))
    put("docs/a.md", None)
    assert world.embeds() == 0
    assert world.ids()["moved.md"] == ids["a.md"]
    put("docs/moved.md", prose("a").replace(" ", "  ", 1))
    assert world.embeds() == 1
    world.assert_exact()
    assert not world.failed_checks()


def test_a_source_and_the_store_can_share_a_bucket(world, put):
    put("docs/a.md", "walrus")
    for store, source in (("", "/docs"), ("/store", "")):
        world.configure(store={"uri": f"s3://{world.bucket}{store}"})
        world.configure_source(location=f"s3://{world.bucket}{source}", exclude=["/default/"])
        world.sync()
        assert [path.removeprefix("docs/") for path in world.ids()] == ["a.md"]
    world.configure_source(location=f"s3://{world.bucket}/store")
    with pytest.raises(UsageError, match="holds the store"):
        world.sync()


def test_workers_share_a_stage_but_keep_a_sync_out(stored):
    first, second = stored.workspace().store, stored.workspace().store
    with (
        first.stage_shared("docs", "embeddings"),
        second.stage_shared("docs", "embeddings"),
        pytest.raises(TimeoutError),
        second.stage_lock("docs", "embeddings", wait=False),
    ):
        pass


def test_an_emptied_or_missing_bucket_removes_nothing(world, put):
    put("docs/a.md", "walrus")
    world.sync()
    put("docs/a.md", None)
    assert "is missing" in world.sync().problems[0].reason
    world.configure_source(location="s3://no-such-bucket")
    assert "nosuchbucket" in world.sync(allow_removals=True).problems[0].reason
    assert world.found("walrus") == ["a.md"]


@pytest.mark.slow
def test_a_listing_that_fails_halfway_deletes_nothing(world, put, servers, monkeypatch):
    for number in range(1010):
        put(f"docs/{number:04}.txt", "note")
    world.sync()
    put("docs/0000.txt", None)
    pages = []

    class FirstPageOnly(BaseHTTPRequestHandler):
        def do_GET(self):
            pages.append("continuation-token" in self.path)
            server = HTTPConnection("127.0.0.1", servers.s3_port)
            server.request("GET", self.path, headers=dict(self.headers))
            body = server.getresponse().read()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if pages[-1] else body)

    with ThreadingHTTPServer(("127.0.0.1", 0), FirstPageOnly) as proxy, monkeypatch.context() as patch:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{proxy.server_port}")
        assert not world.sync(allow_removals=True).complete
        proxy.shutdown()
    assert set(pages) == {False, True}
    assert len(world.ids()) == 1010
    assert world.sync().counts["removed"] == 1


@pytest.mark.parametrize("location", ["s3://key:secret@bucket/docs", "s3://", "s3://localhost:9000/docs"])
def test_a_wrong_address_is_refused_and_not_repeated(world, location):
    world.configure_source(location=location)
    with pytest.raises(UsageError, match="s3://BUCKET") as raised:
        world.sync()
    assert "secret@" not in str(raised.value)


@pytest.mark.parametrize(("extra", "command"), [("s3", ["sync", "s3://bucket"]), ("celery", ["worker"])])
def test_a_missing_extra_prints_its_install_command(world, monkeypatch, extra, command):
    monkeypatch.setattr("noesis_assets.domain.extras.find_spec", lambda name: None)
    assert f"pip install '.[{extra}]'" in world.cli(*command, status=2).output
