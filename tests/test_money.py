"""Dry runs, caps and the ledger, and an LLM reached through litellm."""

import threading
import time
from datetime import UTC, datetime

import pytest

from noesis_assets.config.settings import BudgetSettings
from noesis_assets.domain.errors import OverBudget, TimedOut
from noesis_assets.domain.spending import Caps, Spend
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.ledger import Ledger
from noesis_assets.stages.budget import Budget
from noesis_assets.syncing.sync import dry_run
from tests.support.code import edit, write_project
from tests.support.files import prose

PAID = ("embedded_texts", "embedded_tokens", "llm_calls", "llm_tokens")


@pytest.fixture
def remote(served, server):
    llm = {"model": "openai/gpt-4o-mini", "api_base": server.url, "attempts": 1}
    served.configure(summaries={"enabled": True}, llm=llm)
    return served


def snapshot(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def test_a_dry_run_writes_nothing_calls_nothing_and_bounds_the_cost(coded):
    write_project(coded)
    for step in range(2):
        before = snapshot(coded.home), len(coded.llm.prompts), len(coded.model.texts)
        planned = dry_run(coded.workspace())
        assert (snapshot(coded.home), len(coded.llm.prompts), len(coded.model.texts)) == before
        real = coded.sync()
        assert (planned.changes, planned.counts["llm_calls"]) == (real.changes, real.counts["llm_calls"])
        assert all(planned.counts[name] >= real.counts[name] > 0 for name in PAID)
        assert planned.cost_usd >= real.cost_usd > 0
        edit(coded, "geo/shape.cc", "scaled +", f"{step} + scaled +")


@pytest.mark.parametrize("caps", [Caps(llm_calls=7), Caps(tokens=1500), Caps(usd=0.0015)], ids=str)
def test_a_run_stops_at_its_cap_and_later_ones_resume(coded, caps):
    write_project(coded)
    coded.llm.concurrency = 4
    reports = [coded.sync(caps=caps)]
    while not reports[-1].complete and len(reports) < 10:
        assert "--max-" in reports[-1].problems[0].reason
        reports.append(coded.sync(caps=caps))
    assert len(reports) > 1
    for report in reports:
        tokens = report.counts["llm_tokens"] + report.counts["embedded_tokens"]
        assert not caps.broken_by(Spend(), Spend(report.counts["llm_calls"], tokens, report.cost_usd))
    assert reports[-1].complete
    assert len(coded.llm.prompts) == len(set(coded.llm.prompts))


def test_the_day_s_cap_covers_embeddings_across_runs(served, server):
    served.write("a.md", prose("a", 100))
    served.configure(budget={"tokens_per_day": 900})
    assert "budget.tokens_per_day" in served.sync().problems[0].reason
    assert not served.sync().complete
    assert 0 < 10 * len(server.texts) <= 900
    assert Ledger(served.store.layout.ledger).spent(datetime.now(UTC).date()).tokens == 10 * len(server.texts)
    served.configure(budget={})
    assert served.sync().complete
    assert len(server.texts) == 100


def test_rival_runs_share_the_day_s_cap(tmp_path):
    sent = []

    def request():
        time.sleep(0.002)
        sent.append(1)
        return None, Spend(1, 10, 0.01)

    def run(budget):
        with pytest.raises(OverBudget):
            while True:
                budget.pay(Spend(1, 50, 0.05), request)

    budgets = [Budget(Ledger(StoreLayout(tmp_path)), BudgetSettings(usd_per_day=1)) for _ in range(2)]
    threads = [threading.Thread(target=run, args=(budget,)) for budget in budgets * 4]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert 90 <= len(sent) <= 100


def test_a_request_that_timed_out_stays_charged(tmp_path):
    def request():
        raise TimedOut("late")

    with pytest.raises(TimedOut):
        Budget(Ledger(StoreLayout(tmp_path)), BudgetSettings()).pay(Spend(1, 50, 0.5), request)
    assert Ledger(StoreLayout(tmp_path)).spent(datetime.now(UTC).date()) == Spend(1, 50, 0.5)


@pytest.mark.slow
def test_the_commands_with_an_llm_behind_litellm(remote, server):
    write_project(remote)
    assert "price of openai/first is unknown" in remote.cli("sync", "--max-cost", 1, status=2).stderr
    assert "Would make at most 20 LLM calls" in remote.cli("sync", "--dry-run").stdout
    assert (server.requests, (remote.home / ".noesis").exists()) == ([], False)
    remote.configure(embedding=remote.settings["embedding"] | {"usd_per_million_tokens": 0})
    assert remote.json("sync", "--max-llm-calls", 3, status=1)["llm_calls"] == len(server.prompts) == 3
    assert not remote.json("status")["sources"][0]["fresh"]
    report = remote.json("sync", "--max-cost", 1)
    tokens = sum(len(prompt) // 4 for prompt in server.prompts[3:])
    assert report["cost_usd"] == pytest.approx(tokens * 0.15e-6 + 17 * 10 * 0.6e-6)
    assert remote.json("search", "summary", "--kind", "summary")[0]["writer"] == "openai/gpt-4o-mini"
    remote.configure(llm={"model": "openai/gpt-4o-mini"})
    assert remote.workspace().llm("openai/gpt-4o-mini")._settings.api_base == server.url


@pytest.mark.parametrize(
    "choice", [("", "stop"), (None, "stop"), ("Half a sen", "length"), ("<think>hm", "stop")], ids=str
)
def test_an_unfinished_reply_is_paid_for_but_not_stored(remote, server, choice):
    remote.write("a.md", "Walruses dive.")
    whole, server.choice = server.choice, lambda prompt: choice
    report = remote.sync()
    assert (report.complete, report.counts["llm_calls"], remote.store.replies.count()) == (False, 1, 0)
    assert remote.summaries()["a.md"]["stale"]
    server.choice = whole
    assert remote.sync().complete
    assert remote.summaries()["a.md"]["text"].startswith("Summary")


def test_an_llm_that_is_down_is_soon_left_alone(remote, server):
    for n in range(100):
        remote.write(f"{n}.md", f"Note {n}.")
    server.respond = lambda inputs: (503, {}) if "<material>" in inputs[0] else None
    (problem,) = remote.sync().problems
    assert "did not answer" in problem.reason
    assert sum("<material>" in inputs[0] for _, inputs in server.requests) <= 24
