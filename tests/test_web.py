"""The review flow, the modes and refresh, through the API and the command line."""

import hashlib
import threading
import time

import pytest

from noesis_assets.domain.callers import Caller
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.upkeep.forget import forget
from noesis_assets.web.refresh import refresh_pages
from noesis_assets.web.reviews import Reviews
from noesis_assets.web.tasks import Tasks
from tests.support import files
from tests.support.daemon import Daemon
from tests.support.sites import page


def refresh(world):
    """Returns what became of each page, in the order of their URLs."""
    outcomes = refresh_pages(world.workspace(), world.store.pages.rows(), Caller("test"))
    assert world.sync().complete
    return [outcomes[url] for url in sorted(outcomes)]


def assert_settled(world):
    assert world.embeds() == 0
    assert world.failed_checks() == set()


def test_the_previewed_bytes_are_ingested_and_converted_once(world, site, api, monkeypatch):
    world.configure(summaries={"enabled": True})
    before = page("Walruses", "The walrus eats clams. " * 40)
    good, other, missing = (
        site.put("/a/b/", before),
        site.put("/c", files.pdf("otter")),
        site.put("/d", (404, {}, "x")),
    )
    session = api.review(good, other, missing, "http://[::1", f"{good}#again")
    first, _, *failed = session["items"]
    assert (first["title"], first["content_type"], len(first["snippet"])) == ("Walruses", "text/html", 500)
    assert first["content_hash"] == hashlib.sha256(before.encode()).hexdigest()
    assert [item["error"] is not None for item in failed] == [True, True]
    full = api.get(f"crawler/review-session/{session['session_id']}", full_text=True, url=good)["items"]
    assert (full[0]["text"].count("clams"), "Pricing" in full[0]["text"]) == (40, False)
    assert [table.count() for table in world.store.public] == [0] * 6

    site.put("/a/b/", page("Walruses", "penguin"))
    monkeypatch.setattr(world.converter, "convert", None)
    task = api.ingest(good, missing, session=session)
    assert (task["completed"], list(task["failed"]), task["trace_id"]) == (
        [good],
        [missing],
        session["trace_id"],
    )
    assert (api.found("clams", by="vector"), api.found("penguin otter"), site.statuses("/a/b/")) == (
        [good],
        [],
        [200],
    )
    assert world.documents()[good]["content_hash"] == first["content_hash"]
    assert set(world.summaries()) == {good, f"http://{site.host}/", "/"}
    assert api.get("summaries", source="web", depth=2)[0]["children"][0]["children"][0]["path"] == good
    content = world.content()
    assert api.ingest(good, session=session)["documents"] == task["documents"]
    assert world.content() == content
    assert_settled(world)


def test_modes_and_changing_them(world, site, api):
    world.configure(summaries={"enabled": True})
    world.write("a.md", "otter")
    url = site.put("/a", page("A", "walrus"))
    doc_id = api.ingest(url, mode="archive")["documents"][0]["doc_id"]
    content = world.content()
    assert api.ingest(url, mode="archive")["documents"][0]["doc_id"] == doc_id
    site.put("/a", page("A", "walrus") + "<script>new nonce</script>")
    assert api.ingest(url, mode="archive")["completed"] == [url]
    assert (world.content(), world.model.texts, api.found("walrus")) == (content, [], [url])
    world.sync()
    for path, changed in ((url, doc_id), ("a.md", world.ids()["a.md"])):
        for mode in ("rag", "archive", "rag", "archive"):
            assert api.call("PATCH", f"documents/{changed}", json={"mode": mode})["mode"] == mode
            assert {row["vector"] is not None for row in world.chunks(path)} == {mode == "rag"}
            assert (path in world.summaries()) == (mode == "rag")
    assert len(world.model.texts) == len(set(world.model.texts))
    world.move("a.md", "b.md")
    world.sync()
    assert world.documents()["b.md"]["mode"] == "archive"
    assert_settled(world)


def test_what_is_not_kept_leaves_no_trace(world, site, api, capfd):
    urls = {
        word: site.put(f"/{n}", page(f"On {word}", word))
        for n, word in enumerate(["walrus", "otter", "penguin", "narwhal"])
    }
    written, write = [], type(world.home).write_bytes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            type(world.home), "write_bytes", lambda path, data: (written.append(data), write(path, data))
        )
        task = api.ingest(urls["narwhal"], mode="ephemeral")
    assert task["documents"] == [{"url": urls["narwhal"], "doc_id": None, "text": "# On narwhal\n\nnarwhal"}]
    assert written and b"narwhal" not in b"".join(written)

    session = api.review(urls["walrus"], urls["otter"])
    assert world.files_with("walrus")
    api.post("crawler/reject", 200, session_id=session["session_id"], urls=[urls["walrus"]])
    task = api.ingest(urls["walrus"], urls["otter"], session=session, mode="ephemeral")
    assert "rejected" in task["failed"][urls["walrus"]] and "otter" in task["documents"][0]["text"]

    world.configure(web=world.settings["web"] | {"review_hours": 2 / 3600})
    expiring = api.review(urls["penguin"])["session_id"]
    time.sleep(2)
    assert (
        "expired"
        in api.post("crawler/ingest-selected", 410, session_id=expiring, urls=[urls["penguin"]])["detail"]
    )
    output = "".join(capfd.readouterr())
    assert {word: world.files_with(word) + [word] * (word in output) for word in urls} == {
        word: [] for word in urls
    }


def test_a_restart_keeps_sessions_and_finishes_what_was_begun(world, site, api):
    urls = [site.put(f"/{n}", page("A", f"walrus {n}")) for n in range(3)]
    session = api.review(urls[0])
    api.close()
    unfetched = Reviews(world.workspace()).open([urls[1]], Caller("test"), is_queued=True)
    unrun = Tasks(world.workspace()).open([urls[2]], "rag", Caller("test"), is_queued=True)
    Tasks(world.workspace()).open([site.put("/stopped", "a")], "rag", Caller("a command"))
    api.start()
    assert api.until(f"crawler/review-session/{unfetched.session_id}", "ready")["items"][0]["title"] == "A"
    assert api.until(f"tasks/{unrun.task_id}", "done")["completed"] == [urls[2]]
    assert api.ingest(urls[0], session=session)["completed"] == [urls[0]]
    assert (site.statuses("/0"), site.statuses("/stopped")) == ([200], [])


def test_a_page_that_is_rejected_while_it_is_fetched_gets_no_preview(world, site, api):
    go_on = threading.Event()
    url = site.put("/a", lambda _: go_on.wait() and page("A", "walrus"))
    session_id = api.post("crawler/fetch-for-review", urls=[url])["session_id"]
    assert (
        "still being fetched"
        in api.post("crawler/ingest-selected", 409, session_id=session_id, urls=[url])["detail"]
    )
    api.post("crawler/reject", 200, session_id=session_id, urls=[url])
    go_on.set()
    api.coordinator._pools["default", True].shutdown()
    assert world.files_with("walrus") == []


def test_of_three_approved_pages_one_stays_one_fails_and_one_changes(world, site, api):
    urls = [site.put(f"/{n}", page("A", f"walrus {n}")) for n in range(3)]
    changed = api.approve(*urls)["documents"][2]["doc_id"]
    site.put("/1", (503, {}, page("Down", "penguin")))
    site.put("/2", page("A", "otter"))
    paid = len(world.model.texts)
    assert refresh(world) == refresh(world) == ["unchanged", "failed", "pending"]
    assert (site.statuses("/0"), site.statuses("/2")) == ([200, 304, 304], [200, 200, 304])
    assert (api.found("walrus"), api.found("otter penguin"), len(world.model.texts)) == (urls, [], paid)
    assert [page["state"] for page in api.get("crawler/pages")] == ["current", "failing", "changed"]

    change = api.get(f"documents/{changed}/change")
    assert change["diff"].endswith("-walrus 2\n+otter")
    api.post(f"documents/{changed}/reject", 200)
    site.put("/2", page("A", "otter") + "<script>new nonce</script>")
    assert (refresh(world)[2], world.files_with("otter")) == ("unchanged", [])
    site.put("/2", page("A", "narwhal"))
    assert refresh(world)[2] == "pending"
    api.post(f"documents/{changed}/approve", 409, content_hash=change["content_hash"])
    site.put("/2", page("A", "seal"))
    api.post(f"documents/{changed}/approve", 200)
    assert (api.found("narwhal"), api.found("seal"), world.ids()[urls[2]]) == ([urls[2]], [], changed)
    site.put("/2", page("A", "narwhal").replace("Pricing", "Prices"))
    assert refresh(world)[2] == "unchanged"
    assert_settled(world)


def test_a_direct_page_updates_but_never_to_an_error_and_leaves_when_it_is_gone(world, site, api):
    url = site.put("/a", page("A", "walrus"))
    api.ingest(url)
    world.tag(url, "kept")
    ids, gone, down = world.ids(), (404, {}, "penguin"), (500, {}, "penguin")
    steps = [
        (page("A", "otter"), "updated"),
        (page("Service Unavailable", "penguin"), "failed"),
        ("<script>penguin</script>", "failed"),
        (page("404 Not Found", "penguin " * 100), "pending"),
        ((302, {"Location": site.put("/login", page("Log in", "penguin"))}, ""), "pending"),
        *[(gone, "failed"), (down, "failed"), (gone, "failed"), ((410, {}, ""), "gone"), (down, "gone")],
        (page("A", "otter"), "unchanged"),
    ]
    for reply, outcome in steps:
        site.put("/a", reply)
        assert refresh(world) == [outcome]
        assert (world.found("otter"), world.found("walrus penguin")) == ([url] * (outcome != "gone"), [])
    assert (world.ids(), world.documents()[url]["tags"]) == (ids, ["kept"])
    assert_settled(world)


def test_removing_and_forgetting_a_page(world, site, api):
    urls = [site.put(f"/{n}", page("A", word)) for n, word in enumerate(["walrus", "otter"])]
    removed, erased = (document["doc_id"] for document in api.approve(*urls)["documents"])
    api.call("DELETE", f"documents/{removed}", 204)
    site.put("/1", page("A", "otter and penguin"))
    assert refresh(world) == ["pending"]
    api.review(urls[1])
    forget(world.workspace(), erased)
    assert (api.found("walrus"), world.files_with("otter"), world.files_with("penguin")) == ([], [], [])
    assert "forget" in api.ingest(urls[1])["failed"][urls[1]]
    assert world.files_with("otter") == []
    assert api.ingest(urls[0])["documents"][0]["doc_id"] == removed
    for erase in (False, True):
        api.call("DELETE", f"documents/{removed}", 204, params={"erase": erase})
    assert world.files_with("walrus") == []


def test_deciding_a_preview_ends_older_ones_and_a_reviewed_page_stays_so(world, site, api):
    old = api.review(url := site.put("/a//b@c", page("A", "walrus")))
    site.put("/a//b@c", page("A", "otter"))
    api.approve(url)
    assert ("superseded" in api.ingest(url, session=old)["failed"][url], world.files_with("walrus")) == (
        True,
        [],
    )
    api.ingest(url)
    site.put("/a//b@c", page("A", "penguin"))
    assert refresh(world) == ["pending"]
    site.put("/a//b@c", (404, {}, ""))
    assert (refresh(world), refresh(world), api.get("crawler/pages", changed=True)) == (
        ["failed"],
        ["gone"],
        [],
    )


def test_a_renamed_web_source_keeps_its_pages_and_a_removed_one_does_not(world, site, api):
    api.ingest(url := site.put("/a", page("A", "walrus")))
    world.configure(sources={"pages": {"web": True}})
    assert world.sync(allow_removals=True).complete
    assert [(hit.source, hit.path) for hit in world.search("walrus")] == [("pages", url)]
    world.cli("source", "remove", "pages")
    assert (api.get("crawler/pages"), api.get("audit")[0]["action"]) == ([], "removed")


def test_with_the_model_down_a_page_is_found_by_keyword_and_the_task_says_so(world, site, api):
    world.model.batches_left = 0
    task = api.ingest(url := site.put("/a", page("A", "walrus")))
    assert (task["completed"], "model is down" in task["notice"], api.found("walrus")) == ([url], True, [url])


@pytest.mark.slow
def test_the_flow_from_a_terminal_and_the_schedule(world, site):
    world.model = None
    world.configure(sources={"web": {"location": str(world.root)}})
    urls = [site.put(f"/{n}", page("A \x1b[2J", word)) for n, word in enumerate(["walrus", "otter", "seal"])]
    login = urls[0].replace("//", "//me:hunter2@")
    shown = world.cli("web", "fetch", *urls, login, "--case", "c-1", "--trace", "t-1", status=1).stdout
    assert "walrus" in shown and "\x1b" not in shown and not world.files_with("hunter2")
    assert world.json("web", "reject", urls[1])["rejected"] == [urls[1]]
    assert "seal" in world.cli("web", "ingest", urls[2], "--mode=ephemeral").stdout
    (session,) = world.json("web", "review", "--full")["sessions"]
    assert world.json("web", "ingest", session["session_id"], "--mode=archive")["completed"] == urls[:1]
    assert "web fetch" in world.cli("web", "ingest", urls[1], status=2).stderr
    assert [hit["source"] for hit in world.json("search", "walrus", "--by=keyword", "--case=c-1")] == [
        "web-2"
    ]

    with open_instance(world.workspace().home) as instance:
        (run,) = instance.get_runs()
        assert [run.tags[f"noesis/{name}_id"] for name in ("tenant", "trace", "case")] == [
            "default",
            "t-1",
            "c-1",
        ]
        daemon = Daemon(world, instance)
        assert daemon.schedule("noesis_web_refresh") == []
        world.configure(web=world.settings["web"] | {"refresh_hours": 0.1})
        site.put("/0", page("A", "penguin"))
        (request,) = daemon.schedule("noesis_web_refresh")
        assert daemon.run(request.partition_key, config=request.run_config).success
    assert "+penguin" in world.cli("web", "review").stdout
    assert world.json("web", "ingest", urls[0])["completed"] == world.found("penguin") == urls[:1]
    assert world.json("web", "refresh")["unchanged"] == len(world.json("web", "list")) == 1
    world.cli("web", "remove", urls[0])
    actions = [event["action"] for event in world.json("web", "audit", urls[0], "--case=c-1")]
    assert (world.found("penguin"), actions) == (
        [],
        ["removed", "approved", "pending", "approved", "fetched"],
    )
