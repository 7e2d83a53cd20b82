"""`noesis ask` and `noesis mcp`."""

import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, one_line
from noesis_assets.cli.wiring import command, filter_options

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@command()
@click.argument("question", nargs=-1, required=True)
@filter_options
def ask(
    workspace: Workspace, terminal: Terminal, question: tuple[str, ...], **filters: tuple[str, ...]
) -> None:
    """Answer a question from the index, with citations. With no LLM set, show the passages."""
    from noesis_assets.api import Noesis
    from noesis_assets.retrieval.filters import Filters

    for part in Noesis.on(workspace).ask_in_pieces(" ".join(question), filters=Filters(**filters)):
        if isinstance(part, str):
            terminal.piece(part)
            continue
        terminal.json(asdict(part))
        shown = (part.citations or part.passages) if part.found else []
        terminal.piece("\n" * (bool(part.answer) + bool(part.answer and shown)))
        for passage in shown:
            source = f"{passage.source}:" * (len(workspace.sources) > 1 and bool(passage.path))
            what = "(summary)" * (passage.kind == "summary")
            terminal.line(
                one_line(f"[{passage.number}] {source}{passage.place}  {passage.heading} {what}").rstrip(),
                "cyan",
            )
            if not part.model:
                terminal.line(textwrap.indent(passage.text, "    ") + "\n")
        if part.notice:
            terminal.notice(part.notice)


@command()
def mcp(workspace: Workspace, terminal: Terminal) -> None:
    """Serve read-only tools to an MCP client, on standard input and output."""
    from noesis_assets.api import Noesis
    from noesis_assets.server.mcp_tools import build_server

    with Noesis(workspace.home.root, workspace.tenant) as noesis:
        build_server(noesis).run()
