"""`noesis up`."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal
from noesis_assets.cli.wiring import command

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace

_PORT = click.IntRange(0, 65535)
_ENDINGS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@command()
@click.argument("folders", nargs=-1, metavar="[PATH]...")
@click.option(
    "--port", type=_PORT, default=8000, metavar="N", help="Of the web app and API; 8000 by default."
)
@click.option(
    "--dagster-port", type=_PORT, default=3000, metavar="N", help="Of Dagster's UI; 3000 by default."
)
def up(
    workspace: Workspace, terminal: Terminal, folders: tuple[str, ...], port: int, dagster_port: int
) -> None:
    """Keep every source fresh until stopped, and serve the web app, the API and Dagster's UI on loopback.

    A new folder is first added as a source. Port 0 picks a free one.
    """
    from noesis_assets.live.up import Service
    from noesis_assets.stages.sources import add_source, cautions_about
    from noesis_assets.syncing.targets import resolve_targets

    def tell(text: str) -> None:
        with suppress(OSError):  # the terminal may be gone
            terminal.notice(f"{time.strftime('%H:%M:%S')}  {text}", None)

    new = resolve_targets(workspace, folders).new if folders else {}
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        service = Service(workspace.home, port, dagster_port, tell, stack)
        _handle_endings(_end)
        for name, source in new.items():
            add_source(workspace, name, source.settings)
            terminal.line(f"Added the source {name} to {workspace.home.settings_file}.")
            for caution in cautions_about(workspace, name):
                terminal.notice(caution)
        link = service.start(workspace.tenant)
        terminal.json({"url": service.url, "dagster_url": service.dagster_url, "sign_in_url": link})
        terminal.line(f"Web app  {link}")
        terminal.line(f"API      {service.url}/openapi.json   (`noesis key create` makes a key)")
        terminal.line(f"Dagster  {service.dagster_url}")
        if not workspace.sources:
            terminal.line(
                "There are no sources yet: run `noesis source add NAME FOLDER`, or ingest web pages."
            )
        terminal.line("Watching for changes. Ctrl-C stops.")
        service.run_forever()
    sys.stdout.flush()
    os._exit(0)  # an ordinary exit would wait for the requests in flight


def _end(*_: object) -> None:
    _handle_endings(lambda *_: None)  # a second signal must not cut the clean-up short
    raise KeyboardInterrupt


def _handle_endings(handler: Callable[..., None]) -> None:
    for ending in _ENDINGS:
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, handler)
