"""`noesis source`."""

from typing import TYPE_CHECKING, Any

import click

from noesis_assets.cli.terminal import Terminal, counted
from noesis_assets.cli.wiring import command, group
from noesis_assets.domain.states import Mode

if TYPE_CHECKING:
    from noesis_assets.config.source import Source
    from noesis_assets.stages.workspace import Workspace


@group()
def source() -> None:
    """Add, list and remove sources."""


@command()
@click.argument("name")
@click.argument("location")
@click.option("--git", is_flag=True, help="Index commits, not the work tree. LOCATION may be a clone URL.")
@click.option("--ref", default="", metavar="REF", help="The branch, tag or commit; HEAD by default.")
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode]),
    default=Mode.RAG.value,
    help="archive is searchable by keyword only, and calls no model.",
)
@click.option("--include", metavar="GLOB", multiple=True, help="Index only matching files.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out matching files and folders.")
@click.option("--allow", metavar="GLOB", multiple=True, help="Index this although a default leaves it out.")
@click.option(
    "--collection", default="", metavar="NAME", help="A name to filter by, which sources can share."
)
def add(workspace: Workspace, terminal: Terminal, name: str, location: str, **settings: Any) -> None:
    """Add a folder or a git repository as a source. The next sync indexes it."""
    from noesis_assets.config.remotes import Remote, login_variable
    from noesis_assets.config.settings import SourceSettings
    from noesis_assets.stages.sources import add_source, cautions_about, location_of

    added = add_source(workspace, name, SourceSettings(location=location_of(workspace, location), **settings))
    terminal.json(_as_json(added))
    terminal.line(f"Added the source {name}. Index it with `noesis sync`.")
    if (remote := Remote.parse(location)) and remote.credential:
        terminal.notice(
            "The credential in the URL was not saved. Set up a git credential helper, or give each sync "
            f"USER:TOKEN in {login_variable(name)}."
        )
    for caution in cautions_about(workspace, name):
        terminal.notice(caution)


@command("list")
def list_(workspace: Workspace, terminal: Terminal) -> None:
    """List the sources."""
    sources = workspace.sources.values()
    terminal.json([_as_json(source) for source in sources])
    rows = [(s.name, s.settings.mode, s.settings.collection, s.location) for s in sources]
    terminal.table(["NAME", "MODE", "COLLECTION", "LOCATION"], rows)


@command()
@click.argument("name")
def remove(workspace: Workspace, terminal: Terminal, name: str) -> None:
    """Remove a source and its documents from the index. Files stay; approved web pages are deleted."""
    from noesis_assets.api import Noesis

    removed = Noesis.on(workspace).remove_source(name)
    terminal.json({"name": name, "removed": removed})
    terminal.line(f"Removed the source {name} and its {counted(removed, 'document')}.")


def _as_json(source: Source) -> dict[str, object]:
    return {"name": source.name, **source.settings.model_dump(mode="json"), "location": source.location}


for _command in (add, list_, remove):
    source.add_command(_command)
