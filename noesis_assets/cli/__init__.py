"""The `noesis` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import click

from noesis_assets.cli.ask import ask, mcp
from noesis_assets.cli.code import callees, callers, summary
from noesis_assets.cli.documents import doc, export
from noesis_assets.cli.health import check, status
from noesis_assets.cli.keys import key
from noesis_assets.cli.search import search
from noesis_assets.cli.sources import source
from noesis_assets.cli.sync import sync
from noesis_assets.cli.up import up
from noesis_assets.cli.upkeep import forget, gc
from noesis_assets.cli.web import web
from noesis_assets.cli.why import why
from noesis_assets.cli.wiring import group
from noesis_assets.cli.worker import worker


@group(name="noesis", context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="noesis")
def main() -> None:
    """Keep a search index exactly in step with your documents.

    Start with `noesis sync FOLDER`, then `noesis search QUERY`.
    """


for _command in (
    sync,
    up,
    search,
    ask,
    summary,
    callers,
    callees,
    status,
    why,
    source,
    doc,
    web,
    export,
    check,
    gc,
    forget,
    key,
    mcp,
    worker,
):
    main.add_command(_command)
