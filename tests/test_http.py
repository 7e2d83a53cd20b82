"""Keys, tenants, ids and bad input, over HTTP."""

import re

from noesis_assets.stages.versions import code_versions
from tests.support.files import paragraph
from tests.support.sites import page
from tests.test_web import refresh


def test_every_route_needs_a_key_and_stays_within_its_tenant(world, site, api):
    world.configure(summaries={"enabled": True})
    url = site.put("/walrus", page("Walrus", "walrus"))
    task, session = api.approve(url, case_id="walrus"), api.review(url)
    site.put("/walrus", page("Walrus", "walrus again"))
    refresh(world)
    own = {
        "doc_id": task["documents"][0]["doc_id"],
        "task_id": task["task_id"],
        "session_id": session["session_id"],
    }
    other = api.key_for("acme")
    api.ingest(site.put("/otter", page("Otter", "otter")), key=other)
    before = world.workspace().layout.revision(), api.get("crawler/review-sessions")
    schema = api.client.get("/openapi.json").json()
    routes = [
        (method, path, spec) for path, methods in schema["paths"].items() for method, spec in methods.items()
    ]
    assert len(routes) > 20
    for method, path, spec in (route for route in routes if route[1] != "/healthz"):
        shape = re.search(r"schemas/(\w+)", str(spec.get("requestBody")))
        fields = schema["components"]["schemas"][shape[1]].get("required", []) if shape else []
        values = own | {
            "urls": [url if "session_id" in fields else "about:blank"],
            "q": "walrus",
            "question": "walrus",
        }
        request = {
            "url": path.format(**own),
            "params": {
                p["name"]: values[p["name"]]
                for p in spec.get("parameters", [])
                if p["required"] and p["in"] == "query"
            },
            "json": {name: values[name] for name in fields} if shape else None,
        }
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Basic {api.key}"}):
            assert api.client.request(method, headers=headers, **request).status_code == 401, path
        reply = api.client.request(method, headers={"Authorization": f"Bearer {other}"}, **request)
        names_ours = "{" in path or "session_id" in fields
        assert reply.status_code in ((404,) if names_ours else (200, 202)), (path, reply.text)
        assert "walrus" not in reply.text.lower(), path
    assert (world.workspace().layout.revision(), api.get("crawler/review-sessions")) == before
    assert api.found("otter") == []
    api.post("crawler/ingest-direct", 403, other, urls=[url], tenant_id="default")


def test_a_tenant_pays_for_its_own_copy(world, site, api):
    url = site.put("/a", page("A", "walrus"))
    for key in (api.key, api.key_for("acme")):
        assert api.ingest(url, key=key)["completed"] == [url]
    assert len(world.model.texts) == 2


def test_ids_travel_and_filter(world, site, api):
    world.configure_source(collection="shared")
    world.write("a.md", "walrus")
    world.sync()
    ids = {"trace_id": "t'1", "case_id": "c 1", "workflow_id": "w-é", "collection_id": "shared"}
    url, other = site.put("/a", page("A", "walrus")), site.put("/b", page("B", "walrus"))
    api.ingest(url, session=api.review(url, **ids))
    assert len(api.ingest(other)["trace_id"]) == 32
    assert (ids | {"tenant_id": "default"}).items() <= world.documents()[url].items()
    for name, value in ids.items():
        wanted = ["a.md"] * (name == "collection_id") + [url]
        assert api.found("walrus", **{name: value}) == wanted
        assert [document["path"] for document in api.get("documents", **{name: value})["documents"]] == wanted
        events = [
            (event["action"], event["path"], event["actor"][-7:])
            for event in api.get("audit", **{name: value})
        ]
        assert events == [("approved", url, "(tests)"), ("fetched", url, "(tests)")]


def test_each_tenant_uses_its_one_profile(served, server, site, api):
    large = served.settings["embedding"] | {"model": "openai/large"}
    before = code_versions(served.workspace().settings)
    served.configure(profiles={"large": large}, tenants={"acme": {"embedding_profile": "large"}})
    url, acme = site.put("/a", page("A", "walrus")), api.key_for("acme")
    assert (
        "uses large"
        in api.post("crawler/ingest-direct", 409, acme, urls=[url], embedding_profile="default")["detail"]
    )
    api.get("search", 409, q="a", embedding_profile="large")
    api.ingest(url, key=acme, embedding_profile="large")
    api.ingest(url)
    assert [served.workspace(t).store.chunks.model().name for t in ("acme", "default")] == [
        "openai/large",
        "openai/first",
    ]
    assert (
        code_versions(served.workspace("acme").settings)
        == code_versions(served.workspace().settings)
        != before
    )
    served.configure(profiles={})
    assert "no embedding profile large" in served.cli("status", status=2).stderr


def test_bad_input_gets_its_field_or_cause(world, site, api):
    url = site.put("/a", page("A", "walrus"))
    session_id = api.review(url)["session_id"]
    good = {"session_id": session_id, "urls": [url]}
    for field, value in [
        *[("urls", wrong) for wrong in ([], "a", [1], ["a" * 5000], [url] * 1001, [f"{url}x"], None)],
        *[("case_id", wrong) for wrong in ("", "a\nb", "a" * 201, 1)],
        ("mode", "RAG"),
        ("location", "/etc"),
    ]:
        assert api.post("crawler/ingest-selected", 400, **good | {field: value})["detail"].startswith(field)
    as_json = {"Content-Type": "application/json"}
    for body in (b"", b"{", b"[]", b"\xff", b'{"urls": ["\\ud800"], "\\ud800": 1}', b"[" * 100_000):
        api.call("POST", "crawler/ingest-direct", 400, content=body, headers=as_json)
    api.call("POST", "crawler/ingest-direct", 400, data={"urls": url})
    assert api.call("POST", "crawler/ingest-direct", 413, content=b" " * 2_000_000, headers=as_json)["detail"]
    api.post("crawler/ingest-selected", 404, **good | {"session_id": "../../format"})
    for route in ("tasks/" + "f" * 32, "tasks/%00", "documents/x'", "nothing"):
        api.get(route, 404)
    for query in ({"q": " "}, {"q": "a", "k": 0}, {"q": "a", "tags": "x"}, {}):
        api.get("search", 400, **query)


def test_reading_and_labelling_documents(world, api):
    world.write("Guides/a.md", "# One\n\nwalrus\n\n# Two\n\notter\n")
    world.write("b.md", "seal")
    world.sync()
    listed = api.get("documents", q="guides ONE")
    assert (listed["total"], api.get("documents", offset=1, limit=5)["documents"][0]["path"]) == (1, "b.md")
    route = f"documents/{listed['documents'][0]['doc_id']}"
    part = api.get(route, first_line=3, start=8, end=13)
    assert (part["text"], part["first_line"], part["has_more"], part["chunks"]) == ("# Two", 5, True, 2)
    assert [(chunk["heading"], chunk["embedded"]) for chunk in api.get(f"{route}/chunks", offset=1)] == [
        ("Two", True)
    ]
    assert [step["kind"] for step in api.get(f"{route}/why")["steps"]] == [
        "file",
        "text",
        "passages",
        "vectors",
    ]
    api.call("PATCH", route, json={"add_tags": ["a", "b"], "category": "c"})
    assert api.call("PATCH", route, json={"remove_tags": ["a"]})["tags"] == ["b"]
    api.call("DELETE", route, 409)
    api.call("DELETE", route, 204, params={"erase": True})
    assert world.files_with("walrus") == []


def test_the_chunks_of_one_line_are_listed_in_its_order(world, api):
    for text in (paragraph("a", 550), f"{paragraph('b', 110)} {paragraph('a', 550)}"):
        world.write("a.md", text)
        world.sync()
    assert " ".join(chunk["text"] for chunk in api.get(f"documents/{world.ids()['a.md']}/chunks")) == text
