"""`ask`: its evidence, its citations and its stream."""

import json
import random
from datetime import UTC, datetime

from noesis_assets import Noesis
from noesis_assets.answers.citations import NOT_FOUND, Citations
from noesis_assets.answers.evidence import Passage
from noesis_assets.domain.spending import likely_tokens
from noesis_assets.resources.store.ledger import Ledger
from tests.support import files
from tests.support.files import paragraph, prose

PASSAGES = [Passage(n, f"{n}.md:1", "chunk", "", "docs", f"{n}.md", "", 1, 1, None, "") for n in (1, 2, 3)]


def filtered(pieces):
    citations = Citations(PASSAGES)
    text = "".join(map(citations.feed, pieces)) + citations.feed("", is_last=True)
    return text, [passage.number for passage in citations.cited]


def test_only_citations_of_what_was_retrieved_get_through():
    cases = {
        "A [1]. B [9]. C[2, 7].": ("A [1]. B. C[2].", [1, 2]),
        "<think>[3]</think> A [2-99] [0] [Source 1]": ("A [2][3] [0] [1]", [1, 2, 3]),
        "A [2.md:1-9], B [made/up.py:3], C [1.md:70] [3.md](3.md).": ("A [2], B, C [3].", [2, 3]),
        "argv[0] in [2024], [0, 1] [Source: 9] [9, p. 3] [1 and 9] 【9】": (
            "argv[0] in [2024], [0, 1] [1]",
            [1],
        ),
        "A lone ` tick [9]": ("A lone ` tick", []),
        "Use `a[9]` [x]\n```\nb[1]\n```\nend [": ("Use `a[9]` [x]\n```\nb[1]\n```\nend [", []),
        f"Sorry. **{NOT_FOUND}**.": ("Sorry.", []),
    }
    assert {reply: filtered(reply) for reply in cases} == cases


def test_the_stream_is_the_same_wherever_it_is_cut():
    parts, pick = [*"[]19` \na,N()*", "[1]", "[9]", "```", "2.md", NOT_FOUND], random.Random(0)
    for reply in ("".join(pick.choices(parts, k=pick.randrange(12))) for _ in range(2000)):
        whole = Citations(PASSAGES)
        assert filtered(reply) == (whole.feed(reply, is_last=True), [p.number for p in whole.cited]), reply


def test_hits_widen_to_their_sections_within_the_budget_and_cite_true_lines(world):
    section = f"# Diet\n\n{prose('a', 2)}\nThe walrus eats clams. {paragraph(1, 33)}\n\n{prose('b', 2)}"
    text = f"# Other\n\n{prose('x')}\n{section}\n# More\n\n{prose('y')}"
    world.write("a.md", text)
    world.write("b.pdf", files.pdf("nothing", "a walrus eats clams too"))
    world.configure(ask={"min_similarity": 1})
    world.sync()
    for budget, is_whole in ((3000, True), (400, False)):
        world.configure(ask={"min_similarity": 1, "context_tokens": budget})
        answer = Noesis.on(world.workspace()).ask("what does the walrus eat")
        own, paged = sorted(answer.passages, key=lambda passage: passage.path)
        assert (own.text == section.strip(), own.text in section, paged.place) == (
            is_whole,
            True,
            "b.pdf, page 2",
        )
        assert "\n".join(text.split("\n")[own.start_line - 1 : own.end_line]) == own.text
        assert sum(likely_tokens(passage.text) for passage in answer.passages) <= budget
        assert (answer.answer, "ask.model" in answer.notice) == ("", True)


def test_a_broad_question_gets_summaries_and_an_unrelated_one_costs_nothing(coded):
    coded.write("animals/a.md", "The walrus eats clams.")
    coded.write("b.md", "Otters float.")
    coded.configure(ask={"min_similarity": 1})
    coded.sync()
    noesis, calls = Noesis.on(coded.workspace()), len(coded.llm.prompts)
    answer = noesis.ask("who won the election in Peru")
    assert (answer.found, answer.passages, len(coded.llm.prompts)) == (False, [], calls)
    answer = noesis.ask("What is this project about?")
    assert [(p.kind, p.path) for p in answer.passages[:3]] == [
        ("summary", path) for path in ("", "animals", "b.md")
    ]
    assert "cited no passage" in answer.notice


def test_an_answer_streams_through_litellm_to_the_terminal_and_over_http(served, server, api):
    served.write("a.md", "# Diet\n\nThe walrus eats clams.")
    served.configure(ask={"model": "openai/chat", "api_base": server.url})
    served.sync()
    server.choice = lambda prompt: ("Clams\x1b[2J [1], and kelp [2].", "stop")
    assert (
        served.cli("ask", "what does a walrus eat").stdout
        == "Clams\ufffd[2J [1], and kelp.\n\n[1] a.md:1-3  Diet\n"
    )
    ledger, today = Ledger(served.workspace().layout.ledger), datetime.now(UTC).date()
    assert ledger.spent(today).llm_calls == 1

    request = {
        "json": {"question": "walrus", "stream": True, "source": "docs"},
        "headers": {"Authorization": f"Bearer {api.key}"},
    }
    *pieces, last = (
        json.loads(line[6:])
        for line in api.client.post("/api/v1/ask", **request).iter_lines()
        if line.startswith("data: ")
    )
    assert len(pieces) > 3 and "".join(pieces) == last["answer"]
    assert last == api.post("ask", 200, question="walrus")
    assert last["llm_tokens"] == len(server.prompts[-1]) // 4 + 10
    server.choice = lambda prompt: (NOT_FOUND, "stop")
    assert served.json("ask", "walrus")["found"] is False
    served.configure(budget={"tokens_per_day": ledger.spent(today).tokens + 100})
    assert "tokens_per_day" in api.post("ask", 503, question="walrus", stream=True)["detail"]
