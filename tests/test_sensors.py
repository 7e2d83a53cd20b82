"""The sensors, the automation condition, the schedule and the pruning of history."""

import dagster as dg
import pytest

from noesis_assets.config.source import SyncOptions
from noesis_assets.orchestration import history, pruning
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.orchestration.runs import materialize_source
from noesis_assets.resources.store.locks import working_on
from noesis_assets.sensors import look
from noesis_assets.upkeep.forget import allow_again, forget
from tests.support.access import denied
from tests.support.daemon import Daemon
from tests.support.repos import commit, git

DOCS = "default/docs"
pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")


@pytest.fixture
def daemon(world, monkeypatch):
    monkeypatch.setattr(look, "_REST", 0)
    monkeypatch.setattr(look, "SETTLE_SECONDS", 0)
    world.write("a.md", "walrus")
    with dg.DagsterInstance.ephemeral() as instance:
        yield Daemon(world, instance)


def test_partitions_follow_the_sources_and_only_what_changed_runs(world, daemon, tmp_path):
    (other := tmp_path / "other").mkdir()
    world.configure(tenants={"acme": {"sources": {"other": {"location": str(other)}}}})
    assert daemon.round() == {"acme/other": "new source", DOCS: "new source"}
    assert (daemon.round(), daemon.skipped) == ({}, "Nothing has changed.")
    world.write("a.md", "penguin")
    world.write("b.md", "otter")
    assert daemon.round() == {DOCS: "1 added, 1 modified"}
    assert world.found("penguin") == ["a.md"]
    world.configure(tenants={})
    assert (daemon.round(), daemon.partitions) == ({}, {DOCS})


def test_a_b_a_b_with_a_failed_run_ends_at_b(world, daemon, monkeypatch):
    daemon.round()
    world.model.batches_left = 0
    world.write("a.md", "penguin")
    daemon.round()
    monkeypatch.setattr(history, "FIRST_RETRY_SECONDS", 300)
    assert (daemon.round(), daemon.stale()) == ({}, {})
    assert "trying again in" in daemon.skipped
    for text in ("walrus", "penguin"):  # an edit does not wait for the back-off
        world.write("a.md", text)
        assert daemon.round() == {DOCS: "1 modified"}
    world.model.batches_left = None
    monkeypatch.setattr(history, "FIRST_RETRY_SECONDS", 0)
    assert daemon.round() == {DOCS: "retry 1"}
    assert daemon.round() == {}
    assert world.content() == world.clean_build()


def test_an_unreadable_file_is_retried_ever_less_often(world, daemon, monkeypatch):
    daemon.round()
    with denied(world.write("b.md", "otter")):
        assert daemon.round() == {DOCS: "1 added"}
        with monkeypatch.context() as patch:
            patch.setattr(history, "FIRST_RETRY_SECONDS", 0)
            assert daemon.round() == {DOCS: "retry 1"}
        monkeypatch.setattr(history, "FIRST_RETRY_SECONDS", 400)
        assert daemon.round() == {}
        assert 700 < int(daemon.skipped.split()[-2]) <= 800


def test_out_of_budget_is_a_skip_reason_until_it_is_raised(world, daemon, monkeypatch):
    monkeypatch.setattr(history, "FIRST_RETRY_SECONDS", 0)
    world.configure(budget={"tokens_per_day": 0})
    daemon.round()
    assert (daemon.round(), daemon.skipped) == ({}, f"{DOCS}: out of budget until midnight UTC.")
    world.configure(budget={})
    assert daemon.round()
    assert world.found("walrus", by="vector") == ["a.md"]


@pytest.mark.slow
def test_ten_thousand_files_are_one_run_once_they_have_settled(world, daemon, monkeypatch):
    daemon.round()
    world.model.batch_size = 4096
    with monkeypatch.context() as patch:
        world.write("first.txt", "note")
        patch.setattr(
            look.time, "sleep", lambda _: [world.write(f"{n}.txt", f"note {n}") for n in range(9999)]
        )
        assert (daemon.tick(), daemon.skipped) == ([], f"{DOCS}: waiting for its changes to settle.")
    assert daemon.round() == {DOCS: "10000 added"}
    assert world.store.chunks.count("vector IS NOT NULL") == 10_001


def test_runs_are_never_stacked_and_a_killed_one_blocks_nothing(world, daemon, monkeypatch):
    daemon.round()
    world.write("a.md", "penguin")
    job = daemon.definitions.resolve_job_def("noesis_sync")
    run = daemon.instance.create_run_for_job(
        job, status=dg.DagsterRunStatus.STARTED, tags={"dagster/partition": DOCS}
    )
    assert (daemon.tick(), daemon.skipped) == ([], f"{DOCS}: it is being synced.")
    monkeypatch.setattr(history, "SILENCE_SECONDS", -1)
    with working_on(world.store.layout, "docs"):
        daemon.tick()
        assert not daemon.instance.get_run_by_id(run.run_id).is_finished
    daemon.tick()
    assert daemon.instance.get_run_by_id(run.run_id).is_failure
    assert daemon.round() == {DOCS: "1 modified"}


def test_changes_that_no_file_stat_shows(world, daemon):
    daemon.round()
    world.write("a.md", "penguin")
    world.notice("a.md")  # and is killed before its run
    assert daemon.round()
    forget(world.workspace(), "a.md")
    daemon.round()
    assert daemon.round() == {}
    allow_again(world.workspace(), "a.md")
    assert daemon.round() == {DOCS: "1 added"}
    world.configure_source(mode="archive")
    assert daemon.round() == {DOCS: "its settings or the store changed"}


def test_the_git_sensor_names_the_commit_range(world, daemon):
    git(world.root, "init")
    first = commit(world.root)
    world.configure_source(git=True)
    assert (daemon.round(), daemon.round("noesis_git_diff")) == ({}, {DOCS: "new source"})
    world.write("a.md", "penguin")
    assert daemon.round("noesis_git_diff") == {}
    second = commit(world.root)
    (request,) = daemon.tick("noesis_git_diff")
    assert (request.tags["noesis/commits"], request.tags["noesis/modified"]) == (
        f"{first[:12]}..{second[:12]}",
        "1",
    )


def test_lineage_decides_what_is_stale(coded, daemon):
    daemon.round()
    base = dict(coded.settings)
    for settings, stale in [
        ({}, set()),
        ({"embedding": {"model": "openai/x"}}, {"embeddings", "summary_embeddings"}),
        ({"chunking": {"max_chars": 200}}, {"chunks", "embeddings"}),
        ({"llm": {"model": "openai/x"}}, {"symbol_summaries", "file_summaries", "summary_embeddings"}),
    ]:
        coded.settings = dict(base)
        coded.configure(**settings)
        assert daemon.stale().get(DOCS, set()) == stale
    paid = len(coded.model.texts), len(coded.llm.prompts)
    daemon.run(assets=stale)
    daemon.run(assets=["manifest", "documents"])
    assert daemon.stale() == {}
    assert (len(coded.model.texts), len(coded.llm.prompts)) == paid
    coded.write("a.md", "penguin")
    daemon.run(assets=["manifest", "documents", "chunks", "symbols"])
    assert daemon.stale() == {DOCS: {"embeddings", "file_summaries", "summary_embeddings"}}


def test_the_nightly_run_has_the_checks(world, daemon):
    definitions = daemon.definitions
    schedule = definitions.resolve_schedule_def("noesis_upkeep")
    with (
        open_instance(world.workspace().home, DOCS) as instance,
        dg.build_schedule_context(instance, resources=definitions.resources) as context,
    ):
        assert [request.partition_key for request in schedule(context)] == [DOCS]
    assert len(definitions.resolve_job_def(schedule.job_name).asset_layer.asset_graph.asset_check_keys) == 6


@pytest.mark.slow
def test_history_is_pruned_and_a_partial_sync_is_passed_over(world, daemon, monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_RUNS", 1)
    monkeypatch.setattr(pruning, "SLACK", 0)
    home = world.workspace().home
    with open_instance(home, DOCS) as instance:
        daemon.instance = instance
        runs = [daemon.run(assets=assets).run_id for assets in (None, *[["manifest"]] * 3)]
        kept = {runs[0], *runs[2:]}
        assert {run.run_id for run in instance.get_runs()} == kept
        assert {file.stem for file in home.dagster_home.glob("history/runs/*-*.db")} == kept
        assert daemon.stale() == {}
        world.write("a.md", "penguin")
        materialize_source(world.workspace(), "docs", SyncOptions(("a.md",)))
        assert daemon.round() == {}
