"""Providers that fail, and models that change."""

import threading
import time
from itertools import pairwise

import numpy as np
import pytest

from noesis_assets.domain.batching import in_flight
from noesis_assets.domain.errors import ModelError, UsageError
from noesis_assets.retrieval.search import search
from noesis_assets.stages.embedder_choice import api_base_of
from tests.support.commits import watching_commits
from tests.support.files import paragraph, prose, word
from tests.support.models import CountingEmbedder, vector_of


def embedding(world, **settings):
    world.configure(embedding=world.settings["embedding"] | settings)


def assert_vectors_from(world, model, width=32):
    assert world.store.chunks.model().name.endswith(model)
    for chunk in world.chunks():
        assert np.allclose(chunk["vector"], vector_of(chunk["text"], model, width))


def test_a_rate_limit_is_honoured_and_the_next_sync_sends_only_the_rest(served, server):
    embedding(served, concurrency=1)
    served.write("a.md", prose(1, 45))
    server.respond = lambda inputs: (429, {"Retry-After": 2}) if len(server.texts) >= 20 else None
    (problem,) = served.sync().problems
    assert problem.behind
    assert "rate limit" in problem.reason
    assert len(server.requests) == 4
    assert server.requests[3][0] - server.requests[2][0] >= 2
    server.respond = lambda inputs: None
    assert served.sync().counts["embedded_texts"] == 25
    assert len(server.texts) == len(set(server.texts)) == 45
    served.assert_exact()


def test_a_passing_failure_is_retried_and_a_wrong_key_is_not(served, server):
    served.write("a.md", "walrus")
    server.respond = lambda inputs: (401, {})
    with pytest.raises(UsageError, match="key"):
        served.sync()
    assert len(server.requests) == 1
    server.respond = lambda inputs: (503, {}) if len(server.requests) == 2 else None
    assert served.sync().complete
    assert len(server.requests) == 3


def test_batches_are_bounded_and_several_are_in_flight(served, server):
    together = threading.Barrier(4, timeout=20)
    server.respond = lambda inputs: together.wait() and None
    served.write("a.md", prose(1, 80))
    report = served.sync()
    assert [len(inputs) for _, inputs in server.requests] == [10] * 8
    assert (report.complete, report.counts["embedded_tokens"]) == (True, 800)


def test_cost_comes_from_the_provider_s_price(served):
    embedding(served, model="openai/text-embedding-3-small")
    served.write("a.md", prose(1, 5))
    assert served.sync().cost_usd == pytest.approx(50 * 0.02 / 1e6)


def test_with_the_model_down_new_text_is_found_by_keyword(world):
    world.write("a.md", prose(1) + "\n# Old\nwalrus")
    world.sync()
    world.write("a.md", prose(1) + "\n# New\npenguin")
    world.write("b.md", "penguin too")
    world.model.batches_left = 0
    assert not world.sync().complete
    results = search(world.workspace(), "penguin walrus")
    assert sorted(hit.text for hit in results.hits) == ["# New\npenguin", "penguin too"]
    assert "keywords only" in results.notice
    with pytest.raises(ModelError):
        world.search("penguin", by="vector")
    assert sum(chunk["vector"] is not None for chunk in world.chunks()) == 3
    assert {document["state"] for document in world.documents().values()} == {"ingesting"}
    world.model.batches_left = None
    assert world.embeds() == 2
    world.assert_exact()


def test_a_missing_setting_replaces_nothing_and_search_still_works(served):
    served.write("a.md", "walrus")
    served.sync()
    served.write("a.md", "penguin")
    served.configure(embedding={})
    revision = served.store.layout.revision()
    assert "openai/first" in served.cli("sync", status=2).stderr
    assert served.store.layout.revision() == revision
    assert served.found("walrus", by="vector") == ["a.md"]


def test_a_lost_endpoint_setting_sends_nothing_elsewhere(served, server):
    served.write("a.md", "walrus")
    served.sync()
    served.configure(embedding={"model": "openai/first"})
    assert api_base_of(served.workspace(), "openai/first") == server.url
    embedding(served, api_base=server.url.replace("//", "//user:hunter2@"))
    served.write("a.md", "penguin")
    assert served.sync().complete
    assert "hunter2" not in repr(served.store.chunks.model())
    served.configure(embedding={"model": "openai/first"})
    with pytest.raises(UsageError, match="api_base"):
        api_base_of(served.workspace(), "openai/first")


@pytest.mark.parametrize(
    "tamper",
    [
        lambda items: items[:-1],
        lambda items: [items[0], items[0], items[2]],
        lambda items: [*items[:2], items[2] | {"embedding": [1.0]}],
        lambda items: [item | {"embedding": [0.0] * 32} for item in items],
    ],
)
def test_a_malformed_reply_is_refused(served, server, tamper):
    served.write("a.md", prose(1))
    server.tamper = tamper
    assert not served.sync().complete
    assert served.store.vectors.count() == 0
    server.tamper = lambda items: items[::-1]
    assert served.sync().complete
    assert_vectors_from(served, "first")


def test_a_model_that_changes_width_under_its_name_is_refused(served, server):
    served.write("a.md", "walrus")
    served.sync()
    server.width = 16
    served.write("b.md", "penguin")
    assert "width 16, not 32" in served.sync().problems[0].reason
    assert served.found("penguin", by="hybrid") == ["b.md"]


def test_one_refused_text_or_a_small_batch_limit_holds_up_nothing_else(served, server):
    served.write("a.md", prose(1, 25))
    served.write("b.md", "poison")
    server.respond = lambda inputs: (400, {}) if len(inputs) > 4 or "poison" in inputs else None
    assert [problem.path for problem in served.sync().problems] == ["b.md"]
    assert len(server.texts) == 25


def test_a_provider_that_refuses_everything_is_not_flooded(served, server):
    served.write("a.md", prose(1, 300))
    server.respond = lambda inputs: (400, {})
    assert not served.sync().complete
    assert len(server.requests) < 60


def test_no_empty_or_oversized_input_is_sent(served, server):
    embedding(served, batch_size=500)
    line = " ".join(paragraph(n) for n in range(6000)) + " walrus"
    assert len(line) > 2_000_000
    served.write("blank.md", " \n\t\n")
    served.write("token.md", "before <|endoftext|> after " * 22)
    served.write("line.txt", line)
    served.write("dense.txt", "鬱" * 590)
    assert served.sync().complete
    assert all(text.strip() and len(text) <= 600 for text in server.texts)
    assert 1 < max(text.count("鬱") for text in server.texts) < 300
    assert sum(text.count("鬱") for text in server.texts) == 590
    assert served.found("walrus endoftext") == ["line.txt", "token.md"]
    assert sum(len(chunk["text"].split()) for chunk in served.chunks("line.txt")) == len(line.split())


def test_a_change_of_model_switches_at_once_when_all_is_ready(served, server, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/b.md").write_text(prose(2, 5))
    served.write("a.md", prose(1, 30))
    served.write("c.docx", word("Title", "walrus"))
    served.configure(sources=served.settings["sources"] | {"more": {"location": str(tmp_path / "more")}})
    served.sync()
    served.converter, converter = None, served.converter
    first_vectors = served.chunks()

    embedding(served, model="openai/second", concurrency=1, attempts=1)
    server.width, server.texts = 16, []
    server.respond = lambda inputs: (500, {}) if len(server.texts) >= 20 else None
    assert not served.sync().complete
    server.respond = lambda inputs: None
    assert "until every source" in served.sync("docs").problems[0].reason
    assert served.chunks() == first_vectors
    assert served.sync().complete
    assert len(server.texts) == 36
    assert_vectors_from(served, "second", 16)

    embedding(served, model="openai/third")
    assert served.sync().complete
    assert_vectors_from(served, "third", 16)
    embedding(served, model="openai/second")
    assert +served.sync().counts == {"unchanged": 3}
    served.converter = converter
    served.assert_exact()


def test_search_works_after_every_commit_of_a_switch(world):
    world.write("a.md", prose(1, 5))
    world.write("b.md", "walruses")
    world.sync()
    old, new = world.model, CountingEmbedder("wider", width=48, batch_size=2)
    reader = world.workspace()
    reader.embedder = lambda name, patient: CountingEmbedder(name, {"counting": 32, "wider": 48}[name])
    seen = []

    def search_now(*_):
        hit = search(reader, "walruses", by="vector").hits[0]
        assert (hit.path, round(hit.score, 4)) == ("b.md", 1)
        assert search(reader, "WALRUSES", by="keyword").hits
        seen.append(reader.store.chunks.model().name)

    world.model = new
    with watching_commits(search_now):
        world.sync()
    assert [pair for pair in pairwise(seen) if pair[0] != pair[1]] == [(old.name, new.name)]


def test_no_more_results_are_unsaved_than_requests_may_be_in_flight():
    started, saved = [], 0
    for finished in in_flight(started.append, range(50), 4):
        time.sleep(0.01)  # saving takes a while
        assert len(started) - saved <= 4
        saved += len(finished)
    assert saved == 50
