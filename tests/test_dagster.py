"""The definitions that `dagster dev` loads, on a real instance."""

import re
from pathlib import Path

import dagster as dg
import pytest

from noesis_assets.config.home import Home
from noesis_assets.definitions import build_definitions
from noesis_assets.orchestration.partitions import PARTITIONS_NAME

ASSETS = ["manifest", "documents", "chunks", "embeddings"]


def specs(world):
    return {spec.key.path[0]: spec for spec in build_definitions(Home(world.home)).resolve_all_asset_specs()}


def data_versions(instance):
    latest = instance.get_latest_materialization_events([dg.AssetKey(name) for name in ASSETS])
    return {
        key.path[0]: event.asset_materialization.tags["dagster/data_version"] for key, event in latest.items()
    }


def test_the_graph_and_what_each_setting_makes_stale(world):
    before = specs(world)
    assert {name: {dep.asset_key.path[0] for dep in spec.deps} for name, spec in before.items()} == {
        "manifest": set(),
        "documents": {"manifest"},
        "chunks": {"documents"},
        "embeddings": {"chunks"},
        "symbols": {"documents"},
        "symbol_summaries": {"symbols"},
        "file_summaries": {"documents", "symbol_summaries"},
        "summary_embeddings": {"symbol_summaries", "file_summaries"},
    }
    assert all(spec.description and spec.partitions_def.name == PARTITIONS_NAME for spec in before.values())
    for settings, stages in [
        ({"embedding": {"model": "openai/x"}}, {"embeddings", "summary_embeddings"}),
        ({"chunking": {"max_chars": 200}}, {"chunks"}),
        ({"summaries": {}, "llm": {"model": "openai/x"}}, {"symbol_summaries", "file_summaries"}),
    ]:
        world.configure(**settings)
        after = specs(world)
        assert {name for name in after if after[name].code_version != before[name].code_version} == stages
        before = after


def test_with_the_embedder_down_the_graph_and_summaries_go_ahead(served, server):
    served.configure(summaries={}, embedding=served.settings["embedding"] | {"attempts": 1})
    served.write("a.py", "def walrus(): ...")
    server.respond = lambda inputs: (503, {})
    assert not served.json("sync", status=1)["complete"]
    assert served.found("walrus", kind="summary") == ["", "a.py"]


def test_a_run_from_dagster_does_the_work_and_runs_the_checks(served):
    served.write("a.md", "walrus")
    definitions = build_definitions(Home(served.home))
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(PARTITIONS_NAME, ["default/docs"])
        job = definitions.resolve_implicit_global_asset_job_def()
        run = job.execute_in_process(instance=instance, partition_key="default/docs")
    assert [check.passed for check in run.get_asset_check_evaluations()] == [True] * 6
    shown = {
        name: entry.value
        for name, entry in run.asset_materializations_for_node("embeddings")[0].metadata.items()
    }
    assert (shown["embedded_texts"], shown["embedded_tokens"], shown["changed_paths"]) == (1, 10, ["a.md"])
    assert {"cost_usd", "problems"} <= shown.keys()
    assert shown["dagster/column_schema"].columns[-1].type == "float32[32], from openai/first"
    assert served.found("walrus", by="vector") == ["a.md"]
    assert served.store.chunks.unindexed() == 0
    assert +served.sync().counts == {"unchanged": 1}


@pytest.mark.slow
def test_the_command_s_runs_are_recorded_with_data_versions(served):
    served.write("a.md", "walrus\n")
    served.cli("sync")
    with dg.DagsterInstance.from_config(served.json("status")["dagster_home"]) as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("embeddings")) == {"default/docs"}
        first = data_versions(instance)
        served.cli("sync")
        assert instance.get_runs_count() == 1
        served.write("a.md", "walrus\r\n")
        served.cli("sync")
        second = data_versions(instance)
        assert [name for name in ASSETS if first[name] != second[name]] == ["manifest"]
        served.write("a.md", "penguin")
        served.cli("sync")
        assert not data_versions(instance).items() & second.items()
        assert not instance.telemetry_enabled


def test_the_definitions_merge_into_another_project_as_the_docs_say(world, monkeypatch):
    @dg.asset(deps=["embeddings"])
    def report(): ...

    monkeypatch.chdir(world.home)
    page = (Path(__file__).parent.parent / "docs/dagster.md").read_text()
    names = {"yours": dg.Definitions(assets=[report], executor=dg.multiprocess_executor)}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1].replace("/srv/knowledge", str(world.home)), names)
    dg.Definitions.validate_loadable(names["defs"])
    assert len(names["defs"].resolve_all_asset_specs()) == 9
