"""The docs name every command, option, setting and default, and the README's example is true."""

import re
import shlex
import shutil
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
