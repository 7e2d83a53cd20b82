"""Search, with its filters, and the real model."""

from pathlib import Path

import numpy as np
import pytest

from noesis_assets.config.settings import DEFAULT_MODEL
from noesis_assets.resources.embedder.local import LocalEmbedder

SAMPLE = Path(__file__).parent.parent / "data/handbook"


def test_the_real_model_finds_passages_by_meaning(world):
    world.model = None
    world.configure_source(location=str(SAMPLE))
    report = world.sync()
    assert (report.complete, report.problems) == (True, [])
    for query, place in {
        "what to do in a blackout": ("guides/weather.md", "Power cuts"),
        "how do I clean the optics": ("guides/mirror-care.rst", "Washing"),
        "is it accessible for disabled visitors": ("reference/visitors.html", "Access"),
    }.items():
        for by in ("vector", "hybrid"):
            assert place in [(hit.path, hit.heading) for hit in world.search(query, by=by, k=2)], (query, by)


def test_the_real_model_reads_past_its_window_and_ignores_its_batch(tmp_path):
    model = LocalEmbedder(DEFAULT_MODEL, tmp_path, None)
    filler = "1, 2, 3; " * 60
    embedded = model.embed([filler + "the walrus eats clams", filler + "quarterly tax return", "short"])
    assert embedded.tokens > 2 * 360
    query = model.embed(["what do walruses eat"]).vectors[0]
    assert embedded.vectors[0] @ query > embedded.vectors[1] @ query + 0.05
    assert np.array_equal(model.embed(["short"]).vectors[0], embedded.vectors[2])


def test_keywords_of_every_kind(world):
    texts = {
        "预算": "我们明年的预算计划已经批准了",
        "IT": "ask IT",
        "ab12" * 16: "ab12" * 16,
        "Dives": "diving",
        "cache": "UV_CACHE_DIR",
        "join": "os.path.join()",
    }
    for number, text in enumerate(texts.values()):
        world.write(f"{number}.txt", text)
    world.sync()
    assert {query: [hit.text for hit in world.search(query)] for query in texts} == {
        q: [t] for q, t in texts.items()
    }


def test_filters_apply_before_ranking(world, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/m.md").write_text("walrus and much else besides")
    more = {"location": str(tmp_path / "more"), "collection": "it's legal"}
    world.configure(sources=world.settings["sources"] | {"more": more})
    for n in range(60):
        world.write(f"near/{n}.md", "walrus")
    world.write("far/deep/a.txt", "a walrus among many other words")
    world.sync()
    world.tag("far/deep/a.txt", "it's", "two")
    world.tag("near/1.md", "two")
    for by in ("hybrid", "keyword", "vector"):
        for glob in ("far", "far/", "*.txt", "far/**/a.txt", "**/[a-c].tx?"):
            assert world.found("walrus", by=by, k=1, paths=(glob,)) == ["far/deep/a.txt"]
        assert world.found("walrus", by=by, k=2, tags=("it's", "two")) == ["far/deep/a.txt"]
        assert world.found("walrus", by=by, k=1, sources=("more",)) == ["m.md"]
        assert world.found("walrus", by=by, k=1, collections=("it's legal",)) == ["m.md"]
        assert world.found("walrus", by=by, sources=("more",), tags=("two",)) == []


@pytest.mark.parametrize(
    "text", ["' OR '1'='1", '"unclosed', "a AND (b", "\\", "[z-a]", "[!]", "%", "{}", "\udcff"], ids=ascii
)
def test_any_text_is_safe_as_a_query_or_filter(world, text):
    world.write("a.md", "walrus")
    world.sync()
    assert world.found(f"{text} walrus", by="hybrid") == world.found(f"walrus {text}") == ["a.md"]
    for kind in ("paths", "tags", "collections"):
        assert world.found("walrus", **{kind: (text,)}) == []
