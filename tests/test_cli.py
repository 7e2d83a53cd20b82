"""The commands, as a user calls them."""

import json
import os
import subprocess
import sys

import pytest

from noesis_assets.config.home import Home
from tests.support.access import denied
from tests.support.files import pdf


def test_first_use(served, monkeypatch):
    served.configure(sources={})
    (served.home / "noesis.toml").write_text("# my comment\n" + (served.home / "noesis.toml").read_text())
    served.write("guide/a.md", "intro\n\n# Diving\n\nthe walrus dives")
    served.write("b.pdf", pdf("first", "the penguin swims"))
    served.write("c.zip", "x")
    report = served.json("sync", served.root)
    assert report.pop("problems")[0]["path"] == "c.zip"
    assert report == {
        "complete": True,
        "added": 3,
        "modified": 0,
        "moved": 0,
        "removed": 0,
        "unchanged": 0,
        "left_out": {},
        "unpriced_models": ["openai/first"],
        "embedded_texts": 4,
        "embedded_tokens": 40,
        "llm_calls": 0,
        "llm_tokens": 0,
        "cost_usd": 0.0,
    }
    assert (served.home / "noesis.toml").read_text().startswith("# my comment")
    assert "Up to date: 3 unchanged." in served.cli("sync", served.root).stdout
    assert served.cli("search", "walrus", "-k", "1").stdout.startswith("guide/a.md:3  Diving\n")
    assert served.cli("search", "penguin", "-k", "1").stdout.startswith("b.pdf, page 2\n")
    (hit,) = served.json("search", "walrus", "--by", "keyword")
    assert (
        hit.items()
        >= {
            "source": "docs",
            "kind": "chunk",
            "start_line": 3,
            "end_line": 5,
            "page": None,
            "tags": [],
        }.items()
    )

    (source,) = served.json("status")["sources"]
    assert (source["name"], source["documents"], source["fresh"]) == ("docs", 3, True)
    served.write("guide/a.md", "edited")
    assert not served.json("status")["sources"][0]["fresh"]
    (served.home / "sub").mkdir()
    monkeypatch.chdir(served.home / "sub")
    assert Home.find().root == served.home


def test_documents_labels_and_export(world, tmp_path):
    world.write("a.md", "# Title\n\nwalrus")
    world.write("b.md", "penguin")
    world.sync()
    doc_id = world.ids()["a.md"]
    world.cli("doc", "tag", "a.md", "one", "two")
    world.cli("doc", "untag", "docs:a.md", "one")
    world.cli("doc", "set", doc_id, "--category", "zoo", "--type", "note")
    shown = world.json("doc", "show", "a.md")
    assert (
        shown.items()
        >= {
            "title": "Title",
            "tags": ["two"],
            "category": "zoo",
            "doc_type": "note",
            "state": "active",
        }.items()
    )
    assert [row["path"] for row in world.json("doc", "list", "--tag", "two")] == ["a.md"]

    out = tmp_path / "out"
    assert world.json("export", out)["documents"] == 2
    world.cli("forget", "b.md")
    (out / "documents" / ("0" * 32)).mkdir()
    world.cli("export", out)
    assert sorted(os.listdir(out / "documents")) == ["0" * 32, doc_id]
    world.cli("export", world.root / "a.md/x", status=2)
    assert (out / "documents" / doc_id / "content.md").read_text() == "# Title\n\nwalrus"
    metadata = json.loads((out / "documents" / doc_id / "metadata.json").read_text())
    assert json.loads((out / "manifest.json").read_text())["documents"] == [metadata]
    (tmp_path / "manifest.json").write_text("{}")
    world.cli("export", tmp_path, status=2)


def test_sources_and_tenants(served):
    served.write("a.md", "walrus")
    served.write("b.txt", "walrus")
    served.cli(
        "source", "add", "notes", served.root, "--tenant", "acme", "--include", "*.txt", "--mode", "archive"
    )
    served.cli("--tenant", "acme", "sync")
    assert [hit["path"] for hit in served.json("search", "walrus", "--tenant", "acme")] == ["b.txt"]
    assert served.json("search", "walrus") == []
    assert [source["name"] for source in served.json("source", "list")] == ["docs"]
    assert "overlaps docs" in served.cli("source", "add", "again", served.root).stderr
    assert served.json("source", "remove", "notes", "--tenant", "acme")["removed"] == 1
    assert (
        served.json("doc", "list", "--tenant", "acme")
        == served.json("source", "list", "--tenant", "acme")
        == []
    )


@pytest.mark.slow
def test_being_behind_exits_1_and_names_the_cause(served, server):
    served.write("a.md", "walrus")
    with denied(served.write("b.md", "penguin")):
        assert "docs:b.md" in served.cli("sync", status=1).stdout
    server.respond = lambda inputs: (503, {})
    report = served.json("sync", status=1)
    assert (report["complete"], report["added"]) == (False, 1)
    assert "cannot take penguin" in report["problems"][0]["reason"]
    assert not [
        f
        for f in (served.home / ".noesis/dagster").rglob("*")
        if f.is_file() and b"penguin" in f.read_bytes()
    ]


@pytest.mark.parametrize(
    ("arguments", "environment", "named"),
    [
        (["sync", "/no/such/folder"], {}, "/no/such/folder"),
        (["sync", "{root}/typo.md"], {}, "typo.md"),
        (["sync"], {"NOESIS_EMBEDDING__MODEL": "no-such-model"}, "no-such-model"),
        (["sync"], {"NOESIS_EMBEDDING__MODEL": "local:/no/such/model"}, "/no/such/model"),
        (["sync"], {"NOESIS_EMBEDDING__MODLE": "x"}, "did you mean embedding.model"),
        (["sync"], {"NOESIS_CHUNKING__MAX_CHARS": "many"}, "chunking.max_chars"),
        (["sync"], {"NOESIS_READING__LEGACY_ENCODINGS": '["cp0"]'}, "reading.legacy_encodings"),
        (["sync"], {"NOESIS_STORE__URI": "ftp://host/x"}, "store.uri"),
        (["sync"], {"NOESIS_STORE__URI": "noesis.toml"}, "store.uri"),
        (["sync", "--tenant", "../x"], {}, "../x"),
        (["source", "add", "a/b", "{root}"], {}, "a/b"),
        (["source", "add", "docs", "/"], {}, "already"),
        (["source", "remove", "nosuch"], {}, "the sources are docs"),
        (["search", " "], {}, "empty"),
        (["doc", "show", "a.md"], {}, "noesis sync"),
    ],
)
def test_a_wrong_call_gets_one_sentence_and_changes_nothing(
    world, monkeypatch, arguments, environment, named
):
    world.write("a.md", "walrus")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    result = world.cli(*(argument.format(root=world.root) for argument in arguments), status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert named in result.stderr
    assert os.listdir(world.home) == ["noesis.toml"]


@pytest.mark.parametrize(
    ("text", "named"),
    [("retension_days = 3", "retension_days"), ("[embedding", "TOML"), ("_env_file = 'x'", "_env_file")],
)
def test_a_wrong_settings_file(world, text, named):
    (world.home / "noesis.toml").write_text(text)
    assert named in world.cli("status", status=2).stderr


@pytest.mark.slow
def test_a_model_that_cannot_be_downloaded(world, tmp_path):
    world.write("a.md", "walrus")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "noesis_assets", "sync"]
    done = subprocess.run(command, cwd=world.home, env=offline, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert "local:/path/to/folder" in done.stdout
    assert world.found("walrus") == ["a.md"]


def test_indexed_text_cannot_drive_the_terminal(world):
    world.write("a\x1b[2J.md", "# \x1b]0;title\x07\n\nwalrus \x1b[31m [bold]red[/bold]")
    world.sync()
    for command in (["search", "walrus", "--by", "keyword"], ["doc", "list"], ["doc", "show", "a\x1b[2J.md"]):
        assert "a\ufffd[2J.md" in (printed := world.cli(*command).stdout)
        assert "\x1b" not in printed and "\x07" not in printed


def test_the_locale_does_not_change_a_file_s_name(world):
    world.write("café.md", "walrus")
    world.sync()
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "noesis_assets", "status", "--json"]
    done = subprocess.run(command, cwd=world.home, env=ascii_locale, capture_output=True, check=True)
    assert json.loads(done.stdout)["sources"][0]["problems"] == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "noesis_assets", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"lancedb", "dagster", "pyarrow", "numpy", "litellm", "docling", "pydantic"})
