"""The Python entry point, and the examples of its page."""

import re
import shutil

import pytest

from noesis_assets import Filters, Noesis, OwnEmbedder, OwnLlm, UsageError
from noesis_assets.config.home import Home
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.orchestration.partitions import PARTITIONS_NAME
from tests.support.models import vector_of
from tests.test_docs import ROOT


@pytest.mark.slow
def test_the_examples_run(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {
        "encode": lambda texts: [vector_of(text) for text in texts],
        "complete": lambda prompt: "Wind it [1].",
    }
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(example, names)
    printed = capsys.readouterr().out
    assert (printed.count("guides/weather.md"), "Wind it [1]." in printed) == (4, True)


@pytest.mark.slow
def test_own_models_settings_that_change_and_errors(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("The walrus eats clams.")
    embedder = OwnEmbedder("mine", lambda texts: [[1.0]])
    with Noesis(tmp_path, embedder=embedder, llm=OwnLlm("writer", lambda prompt: "A summary.")) as noesis:
        assert "empty" in noesis.search("walrus").notice
        with pytest.raises(UsageError, match="mode"):
            noesis.add_source("docs", tmp_path / "docs", mode="fast")
        noesis.add_source("docs", tmp_path / "docs", collection="sea")
        (tmp_path / "docs/b.md").write_text("Otters float.")
        assert "one vector" in noesis.sync().problems[0].reason
        embedder.function = lambda texts: [vector_of(text) for text in texts]
        assert noesis.sync(max_tokens=10**6).complete
        assert [
            hit.path
            for hit in noesis.search("walrus", 1, by="vector", filters=Filters(collections="sea")).hits
        ] == ["a.md"]
        assert noesis.summaries("a.md")[0]["writer"] == "writer"
        with (tmp_path / "noesis.toml").open("a") as settings:
            settings.write("\n[summaries]\nenabled = false\n")
        assert noesis.sync().counts["embedded_texts"] == 0
        with pytest.raises(UsageError, match="no summaries"):
            noesis.summaries()
        assert (noesis.remove_source("docs"), noesis.documents()) == (2, [])
        with open_instance(Home(tmp_path)) as instance:
            assert instance.get_dynamic_partitions(PARTITIONS_NAME) == []
