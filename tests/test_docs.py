"""The docs name every command, option, setting and default, and the README's example is true."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from noesis_assets.checks.integrity import CHECKS, DEEP_CHECK
from noesis_assets.cli import main
from noesis_assets.config.settings import SourceSettings
from noesis_assets.config.validation import setting_names
from noesis_assets.discovery import defaults
from noesis_assets.server.app import build_app

ROOT = Path(__file__).parent.parent


def missing(page, names):
    text = (ROOT / "docs" / page).read_text()
    return [name for name in names if name not in text]


def usage(command, name):
    yield name
    yield from (option.opts[0] for option in command.params if isinstance(option, click.Option))
    for word, inner in getattr(command, "commands", {}).items():
        yield from usage(inner, f"{name} {word}")


def test_everything_is_documented():
    assert missing("commands.md", usage(main, "noesis")) == []
    assert (
        missing("settings.md", (f"`{name}`" for name in [*setting_names(), *SourceSettings.model_fields]))
        == []
    )
    globs = " ".join(
        [*defaults.FILES.values(), *defaults.FOLDERS.values(), defaults.SECRET_WORDS, defaults.DATA_SUFFIXES]
    ).split()
    assert missing("files.md", (f"`{glob}`" for glob in globs)) == []
    assert missing("operations.md", (check.name for check in (*CHECKS, DEEP_CHECK))) == []
    paths = build_app(None).openapi()["paths"]
    calls = (f"`{method.upper()} {path.removeprefix('/api/v1')}`" for path in paths for method in paths[path])
    assert missing("http.md", calls) == []


@pytest.mark.slow
def test_the_readme_s_first_steps(world, monkeypatch, capsys):
    readme = (ROOT / "README.md").read_text()
    shutil.copytree(ROOT / "data", world.home / "data")
    (world.home / "noesis.toml").unlink()
    monkeypatch.chdir(world.home)
    sync, search = re.findall(r"(?m)^(?:\$ )?uv run noesis (.*)", readme)
    world.cli(*shlex.split(sync))
    citation = world.cli(*shlex.split(search)).stdout.split("\n")[0]
    assert f"{search}\n{citation}\n" in readme
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/tables.md").read_text(), re.S)[1])
    assert "guides/weather.md" in capsys.readouterr().out


@pytest.mark.slow
def test_getting_started(tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    _, *steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/getting-started.md").read_text(), re.S)
    plain = {name: value for name, value in os.environ.items() if not name.startswith("NOESIS_")}
    plain["PATH"] = f"{Path(sys.executable).parent}:{plain['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "".join(steps)], cwd=tmp_path, env=plain, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "1 moved" in done.stdout


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                page.name
            )
