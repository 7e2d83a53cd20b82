"""`noesis key`."""

from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal
from noesis_assets.cli.wiring import command, group
from noesis_assets.resources.store.keys import Keys

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@group()
def key() -> None:
    """Create, list and revoke the tenant's keys for the HTTP API."""


@command()
@click.option("--name", default="", metavar="TEXT", help="What the key is for.")
def create(workspace: Workspace, terminal: Terminal, name: str) -> None:
    """Print a new key. It cannot be shown again."""
    with workspace.home.lock():
        secret, record = Keys(workspace.layout.keys).create(workspace.tenant, name)
    terminal.json({"key": secret, **record._asdict()})
    terminal.line(secret)


@command("list")
def list_(workspace: Workspace, terminal: Terminal) -> None:
    """List the keys, by id."""
    records = Keys(workspace.layout.keys).of(workspace.tenant).values()
    terminal.json([record._asdict() for record in records])
    terminal.table(["ID", "CREATED", "NAME"], [(r.id, r.created, r.name) for r in records])


@command()
@click.argument("which", metavar="ID or KEY")
def revoke(workspace: Workspace, terminal: Terminal, which: str) -> None:
    """Revoke a key, at once."""
    record = Keys(workspace.layout.keys).revoke(workspace.tenant, which)
    terminal.json(record._asdict())
    terminal.line(f"Revoked the key {record.id}.")


for _command in (create, list_, revoke):
    key.add_command(_command)
