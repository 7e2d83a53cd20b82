"""`noesis summary`, `noesis callers` and `noesis callees`."""

from typing import TYPE_CHECKING, Any

import click

from noesis_assets.cli.terminal import Terminal, one_line
from noesis_assets.cli.wiring import command
from noesis_assets.domain.paths import split_path

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace

_source_option = click.option("--source", "sources", metavar="NAME", multiple=True, help="Only this source.")


@command()
@click.argument("reference", metavar="[PATH or SYMBOL]", required=False)
@click.option(
    "--depth", type=click.IntRange(0, 100), default=1, metavar="N", help="Levels below it; 1 by default."
)
@_source_option
def summary(
    workspace: Workspace, terminal: Terminal, reference: str | None, depth: int, sources: tuple[str, ...]
) -> None:
    """Show the summary of a source, folder, file or symbol, and of what it holds."""
    from noesis_assets.api import Noesis

    trees = Noesis.on(workspace).summaries(reference, depth, sources)
    terminal.json(trees)
    for tree in trees:
        _show(terminal, tree, "", "", is_root=True)


@command()
@click.argument("symbol")
@_source_option
def callers(workspace: Workspace, terminal: Terminal, symbol: str, sources: tuple[str, ...]) -> None:
    """List what calls a function or class. SYMBOL is the end of a qualified name, or PATH:NAME."""
    _calls(workspace, terminal, symbol, sources, "callers")


@command()
@click.argument("symbol")
@_source_option
def callees(workspace: Workspace, terminal: Terminal, symbol: str, sources: tuple[str, ...]) -> None:
    """List what a function calls. SYMBOL is the end of a qualified name, or PATH:NAME."""
    _calls(workspace, terminal, symbol, sources, "callees")


def _calls(
    workspace: Workspace, terminal: Terminal, symbol: str, sources: tuple[str, ...], what: str
) -> None:
    from noesis_assets.api import Noesis
    from noesis_assets.retrieval.code import callees_of, callers_of

    symbols = Noesis.on(workspace).symbols(symbol, sources)
    if len(symbols) > 1:
        places = ", ".join(f"{row['path']}:{row['start_line']}" for row in symbols[:5])
        terminal.notice(f"{len(symbols)} symbols have this name ({places}), and are taken together.")
    rows = (callers_of if what == "callers" else callees_of)(workspace.store, symbols)
    terminal.json(rows)
    if not rows:
        terminal.notice(f"No {what} of {symbols[0]['name']} are known.")
        return
    prefix = len(workspace.sources) > 1
    listed = [(r["name"], f"{r['source']}:" * prefix + f"{r['path']}:{r['start_line']}") for r in rows]
    terminal.table([what.upper(), "WHERE"], listed)


def _show(terminal: Terminal, node: dict[str, Any], branch: str, trunk: str, is_root: bool = False) -> None:
    name = node["name"] or (node["path"] if is_root else split_path(node["path"])[1]) or node["source"]
    place = f"{node['path']}:{node['start_line']}" if node["name"] else ""
    notes = [place, node["writer"], "stale" * node["stale"]]
    title = f"{name}{'/' * (node['kind'] == 'folder')}  ({', '.join(filter(None, [node['kind'], *notes]))})"
    terminal.line(one_line(branch + title), "yellow" if node["stale"] else "cyan")
    terminal.paragraph(
        node["text"] or "(blank until it is redone)", trunk + ("│ " if node["children"] else "  ")
    )
    for child in node["children"]:
        is_last = child is node["children"][-1]
        _show(terminal, child, trunk + ("└─ " if is_last else "├─ "), trunk + ("   " if is_last else "│  "))
