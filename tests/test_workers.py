"""Dagster on PostgreSQL with Celery workers that share nothing but the servers."""

import signal
import threading
import time
from collections import Counter
from contextlib import closing

import dagster as dg
import pytest

from noesis_assets import Noesis, NoesisError, UsageError
from noesis_assets.checks.integrity import CHECKS, DEEP_CHECK
from tests.support.cluster import Cluster
from tests.support.daemon import Daemon
from tests.support.files import prose, word
from tests.support.servers import end
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(servers, server, tmp_path, monkeypatch):
    model = {"model": "openai/first", "api_base": server.url, "concurrency": 1}
    sizes = {"files_per_batch": 2, "texts_per_batch": 30, "summaries_per_batch": 6}
    with closing(
        Cluster(servers, tmp_path, embedding=model | {"batch_size": 5}, llm=model, workers=sizes)
    ) as made:
        for name, value in made.environment.items():
            monkeypatch.setenv(name, value)
        yield made


def steps_by_worker(instance):
    events = instance.all_logs(instance.get_runs()[0].run_id, dg.DagsterEventType.ENGINE_EVENT)
    told = ((entry.step_key, entry.dagster_event.engine_event_data.metadata) for entry in events)
    return [(step, facts["Celery worker"].value) for step, facts in told if "Celery worker" in facts]


def assert_exact(cluster):
    with Noesis(cluster.home) as noesis:
        workspace = noesis._workspace
        assert not [
            p for check in (*CHECKS, DEEP_CHECK) for p in check.find(workspace, workspace.source("docs"))
        ]
        for cache in (workspace.store.vectors, workspace.store.replies, workspace.store.conversions):
            assert cache.count() == len(cache.values("key"))


def test_the_sensor_starts_a_run_that_two_workers_share(cluster, server, monkeypatch):
    for number in range(12):
        cluster.put(f"{number % 3}/{number}.md", prose(number, 5))
        cluster.put(
            f"code/f{number}.py",
            f"def f{number}(x):\n    y = g{number}(x)\n    return y * y + abs(x - 1)\n\n"
            f"def g{number}(x):\n    y = x + {number}\n    return f{number}(y) - abs(x)\n",
        )
    for number in range(4):
        cluster.put(f"{number}.docx", word(f"Title {number}", prose(f"word {number}", 1)))
    cluster.put("copy.md", prose(0, 5))
    monkeypatch.setenv("DAGSTER_RUN_RETRIES__MAX_RETRIES", "7")
    instance = cluster.instance()
    assert (instance.run_retries_max_retries, instance.run_monitoring_enabled) == (7, True)
    cluster.add_workers(2)
    cluster.start(cluster.home, "dagster", "dev", "-m", "noesis_assets.definitions", "--port", "0")
    cluster.wait_until(lambda: any(run.is_finished for run in instance.get_runs()), 400)
    (run,) = instance.get_runs()
    assert run.is_success, (cluster.home / "log").read_text()[-3000:]
    shares = [
        (step.partition("[")[0].rpartition(".")[2], worker)
        for step, worker in steps_by_worker(instance)
        if "[" in step
    ]
    assert {name for name, _ in shares} >= {
        "convert",
        "embed_passages",
        "analyze",
        "summarize_functions",
        "summarize_files",
    }
    assert len({worker for _, worker in shares}) == 2
    assert max(Counter([*server.texts, *server.prompts]).values()) == 1
    told = [
        instance.get_latest_materialization_event(key).asset_materialization.metadata
        for key in instance.all_asset_keys()
    ]
    assert sum(each["embedded_texts"].value for each in told if "embedded_texts" in each) == len(server.texts)
    assert sum(each["llm_calls"].value for each in told if "llm_calls" in each) == len(server.prompts)
    assert_exact(cluster)
    assert Daemon(cluster, instance).tick() == []  # although the run was made in other homes


def test_a_worker_killed_in_mid_batch_loses_and_duplicates_nothing(cluster, server):
    cluster.environment["NOESIS_SUMMARIES__ENABLED"] = "false"
    for number in range(18):
        cluster.put(f"{number}.md", prose(number, 5))
    held, killed = [], threading.Event()

    def respond(inputs):
        if len(server.texts) >= 10 and not killed.is_set():
            held.append(inputs)
            killed.wait(120)

    server.respond = respond
    instance = cluster.instance()
    cluster.add_workers(2)
    run = cluster.launch(instance)
    cluster.wait_until(lambda: len(held) == 2)
    end(cluster.workers[0])
    killed.set()
    assert run.wait(300) == 0, (cluster.home / "log").read_text()[-3000:]
    assert max(Counter(step for step, _ in steps_by_worker(instance)).values()) == 2
    assert len(server.texts) == len(set(server.texts)) + len(
        lost := [t for t, n in Counter(server.texts).items() if n > 1]
    )
    assert len(lost) <= 5  # the one request whose answer came too late
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NOESIS_SUMMARIES__ENABLED", "false")
        assert_exact(cluster)


def test_the_day_s_budget_holds_across_workers(cluster, server):
    cluster.environment |= {"NOESIS_SUMMARIES__ENABLED": "false", "NOESIS_BUDGET__TOKENS_PER_DAY": "1000"}
    for number in range(30):
        cluster.put(f"{number}.md", prose(number, 5))
    server.respond = lambda inputs: time.sleep(0.05)
    instance = cluster.instance()
    cluster.add_workers(2)
    assert cluster.launch(instance).wait(300) != 0
    assert 0 < 10 * len(server.texts) <= 1000
    assert "noesis/out_of_budget" in instance.get_runs()[0].tags


def test_a_worker_follows_its_settings_and_refuses_a_run_with_others(cluster):
    cluster.environment["NOESIS_SUMMARIES__ENABLED"] = "false"
    cluster.put("a.md", "walrus")
    instance = cluster.instance()
    cluster.add_workers(1)
    with open(cluster.home / "noesis.toml", "a") as settings:
        settings.write("[chunking]\nmax_chars = 300\n")
    assert cluster.launch(instance).wait(300) != 0
    assert "Give every machine the same" in (cluster.home / "log").read_text()
    cluster.configure(chunking={"max_chars": 300})
    assert cluster.launch(instance).wait(300) == 0
    made = instance.get_latest_materialization_event(dg.AssetKey("chunks")).asset_materialization
    assert made.tags["dagster/code_version"].endswith("-300")


def queued_run(cluster):
    """A run whose first step waits, since there is no worker."""
    import redis

    cluster.environment["NOESIS_SUMMARIES__ENABLED"] = "false"
    cluster.put("a.md", "walrus")
    instance, broker = cluster.instance(), redis.from_url(cluster.environment["NOESIS_WORKERS__BROKER"])
    process = cluster.launch(instance)
    cluster.wait_until(lambda: broker.keys("dagster*"))
    return instance, broker, process


def test_a_step_that_redis_has_lost_is_sent_again(cluster, server):
    _, broker, process = queued_run(cluster)
    broker.flushdb()
    cluster.add_workers(1)
    assert process.wait(200) == 0, (cluster.home / "log").read_text()[-3000:]
    assert server.texts == ["walrus"]


def test_a_cancelled_run_leaves_workers_nothing_to_do(cluster):
    instance, broker, process = queued_run(cluster)
    process.send_signal(signal.SIGINT)
    process.wait(60)
    (run,) = instance.get_runs()
    assert run.is_finished and not run.is_success
    cluster.add_workers(1)
    eventually(lambda: not broker.keys("dagster*") and not broker.keys("unacked"))
    time.sleep(3)
    assert not instance.all_logs(run.run_id, dg.DagsterEventType.STEP_START)


def test_a_database_that_is_unnamed_or_away_is_the_stated_cause(cluster, monkeypatch):
    cluster.put("a.md", "walrus")
    with Noesis(cluster.home) as noesis:
        monkeypatch.setenv("DAGSTER_POSTGRES_URL", cluster.environment["DAGSTER_POSTGRES_URL"] + "_absent")
        with pytest.raises(NoesisError, match=r"PostgreSQL server .* cannot be reached"):
            noesis.sync()
        monkeypatch.delenv("DAGSTER_POSTGRES_URL")
        with pytest.raises(UsageError, match="a variable that is not set"):
            noesis.sync()
