"""What ranks first, variety, the reranker and the vector index."""

import pytest

from noesis_assets.resources.store import search_table
from noesis_assets.retrieval.search import search
from noesis_assets.upkeep.forget import forget
from tests.support.files import paragraph, prose
from tests.support.models import CountingEmbedder

_EXACT = {
    "parse_header": ("src/http.py", "def parse_header(line):\n    return line.split(':')\n"),
    "where is maxRetryCount used": ("src/retry.js", "if (tries > maxRetryCount) { stop() }\n"),
    "Connection refused by the peer": ("ops.md", "If you see connection refused\nby the peer, wait.\n"),
    "ERR_CERT_DATE": ("codes.txt", "The browser shows ERR_CERT_DATE.\n"),
    "notes.md": ("deep/notes.md", "Nothing of its name.\n"),
    "./core/__init__.py:1": ("core/__init__.py", "x = 1\n"),
    "--max-retries": ("flags.txt", "Pass --max-retries to it.\n"),
    "why do I get error 0x80070005": ("windows.txt", "It shows 0x80070005.\n"),
    "tobytes": ("arrays.txt", "Call tobytes on it.\n"),
    '"can\'t open the café"': ("door.txt", "We can’t open the cafe\u0301 today.\n"),
    'who said "to be or not to be"': ("play.txt", "To be or not to be, he asks.\n"),
}


def test_an_exact_name_or_phrase_beats_sixty_likelier_passages(world):
    for path, text in _EXACT.values():
        world.write(
            path, f"{text}\n{'# ' * path.endswith('.py')}{paragraph(path, 22)}" if "js" not in path else text
        )
    decoys = [
        "parse_header(a) parse_header(b)",
        "where max retry count is used",
        "peer refused connection",
        "ERR CERT DATE",
        "see notes.md",
        "who said be to not or",
        "max retries",
        "why do I get error",
        "core __init__.py",
    ]
    for n in range(60):
        world.write(f"decoys/{n}.md", "".join(f"# Part {n}\n\n{decoy} {n}\n\n" for decoy in decoys))
    world.sync()
    for by in ("hybrid", "keyword"):
        assert {query: world.search(query, by=by, k=3)[0].path for query in _EXACT} == {
            q: p for q, (p, _) in _EXACT.items()
        }
    scores = [hit.score for hit in world.search("parse_header", by="hybrid")]
    assert scores == sorted(scores, reverse=True)


def test_a_common_name_in_passing_does_not_take_over_a_question(world):
    world.write("a.md", "the walrus eats clams")
    for n in range(9):
        world.write(f"{n}.md", f"LanceDB {paragraph(n, 11)}")
    world.sync()
    assert world.search("which clams does the walrus eat in LanceDB", by="hybrid")[0].path == "a.md"


def test_words_inside_identifiers_and_cjk_text_and_in_titles(world):
    texts = {
        "예산": "내년 예산은 승인되었습니다",
        "집": "우리는 집에 갔다",
        "京都": "東京都の予算案",
        "テスト": "カタカナテスト",
        "http response": "call getHTTPResponse here",
        "loadUserFile": "see load_user_file",
    }
    for number, text in enumerate(texts.values()):
        world.write(f"{number}.txt", text)
    world.write("walrus/a.md", "# Otters\n\nfirst\n\n## Diet\n\nclams")
    world.sync()
    assert {query: [hit.text for hit in world.search(query)] for query in texts} == {
        q: [t] for q, t in texts.items()
    }
    assert world.search("жираф") == []
    assert world.search("walrus otters clams")[0].heading == "Diet"


@pytest.mark.parametrize("by", ["hybrid", "keyword", "vector"])
def test_one_document_s_repeats_do_not_fill_the_page(world, by):
    world.write("log.md", "".join(f"# Entry {n}\n\nwalrus seen at pier {n}\n\n" for n in range(150)))
    for n in range(3):
        world.write(f"{n}.md", f"A walrus. {paragraph(n, 11)}")
    world.sync()
    paths = [hit.path for hit in world.search("walrus seen", by=by, k=5)]
    assert (sorted(paths[:4]), paths[4:]) == (["0.md", "1.md", "2.md", "log.md"], ["log.md"])


def test_archived_text_can_lead_a_hybrid_search(world, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/a.md").write_text("Walruses dive for clams.")
    world.configure(
        sources=world.settings["sources"] | {"old": {"location": str(tmp_path / "old"), "mode": "archive"}}
    )
    world.write("b.md", prose("b", 70))
    world.sync()
    assert world.search("clams walrus", by="hybrid")[0].path == "a.md"


def test_the_reranker_orders_and_its_failure_costs_only_that(world, server):
    for path, text in {"short.md": "walrus eats", "long.md": f"walrus {paragraph(1)}"}.items():
        world.write(path, text)
    world.configure(rerank={"model": "hosted_vllm/judge", "api_base": server.url})
    world.sync()
    assert [world.search(query, by="hybrid")[0].path for query in ("eats walrus", "walrus eats")] == [
        "long.md",
        "short.md",
    ]
    server.tamper = lambda results: results[:1]
    results = search(world.workspace(), "eats walrus")
    assert (results.hits[0].path, "not reranked" in results.notice) == ("short.md", True)


def test_the_vector_index_builds_itself_and_follows_every_change(world, monkeypatch):
    monkeypatch.setattr(search_table, "INDEXED_FROM", 300)
    monkeypatch.setattr(search_table, "_ROWS_PER_PARTITION", 100)

    def indexes():
        return sorted(index.name for index in world.store.chunks.read(lambda lance: lance.list_indices()))

    def nearest(text):
        return world.search(text, by="vector", k=1)[0].text

    world.write("a.md", prose("a", 299))
    world.sync()
    assert indexes() == ["keywords"]
    world.write("b.md", prose("b", 2))
    world.sync()
    assert indexes() == ["keywords", "vectors_trained_on_301"]
    world.write("b.md", prose("c", 2))
    world.model.batches_left = 0
    world.sync()
    world.store.chunks.compact()  # the index now covers rows that have no vector yet
    world.model.batches_left = None
    world.sync()
    assert (nearest(paragraph("c 1")), nearest(paragraph("b 1")) == paragraph("b 1")) == (
        paragraph("c 1"),
        False,
    )
    world.model = CountingEmbedder("wider", 64)
    world.sync()
    assert (len(indexes()), nearest(paragraph("a 7"))) == (2, paragraph("a 7"))
    world.assert_exact()
    forget(world.workspace(), "a.md")
    assert (indexes(), world.found("any", by="vector")) == (["keywords"], ["b.md"])
