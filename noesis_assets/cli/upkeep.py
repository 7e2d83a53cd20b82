"""`noesis gc` and `noesis forget`."""

from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, one_line
from noesis_assets.cli.wiring import command, own_caller

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@command()
def gc(workspace: Workspace, terminal: Terminal) -> None:
    """Reclaim space now. Syncs also do this by themselves, more gently."""
    from noesis_assets.upkeep.tidy import collect_garbage

    workspace.require_index()
    collected = collect_garbage(workspace)
    terminal.json(vars(collected))
    terminal.line(
        f"The store went from {collected.bytes_before / 1e6:,.1f} to {collected.bytes_after / 1e6:,.1f} MB."
    )


@command()
@click.argument("doc")
@click.option("--undo", is_flag=True, help="Let the next sync index this file again.")
def forget(workspace: Workspace, terminal: Terminal, doc: str, undo: bool) -> None:
    """Erase a document from the store, and keep it out. Its file is not touched."""
    from noesis_assets.stages.audit import Event, record
    from noesis_assets.upkeep.forget import allow_again, forget

    workspace.require_index()
    done = allow_again(workspace, doc) if undo else forget(workspace, doc)
    record(workspace, own_caller(), [Event("allowed again" if undo else "erased", done.path)])
    terminal.json(vars(done))
    place = one_line(f"{done.source}:{done.path}")
    terminal.line(
        f"The next sync may index {place} again." if undo else f"Forgot {place}. Syncs will pass it over."
    )
    for copy in done.copies:
        terminal.notice(f"{copy} has the same content and is still indexed: forget it too to erase the text.")
