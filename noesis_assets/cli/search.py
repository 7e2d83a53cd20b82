"""`noesis search`."""

import re
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, one_line
from noesis_assets.cli.wiring import command, filter_options
from noesis_assets.domain.paths import is_url

if TYPE_CHECKING:
    from noesis_assets.retrieval.hits import Hit, Kind, Method
    from noesis_assets.stages.workspace import Workspace

_HARD_WRAP = re.compile(r"(?<=.{59}[^;{}|])\n(?=[^\W\d]|[(\[]|`\w)")


@command()
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(1), default=10, metavar="N", help="How many passages; 10 by default.")
@click.option("--by", type=click.Choice(["hybrid", "keyword", "vector"]), default="hybrid", show_default=True)
@click.option("--kind", type=click.Choice(["chunk", "summary"]), default="chunk", show_default=True)
@filter_options
def search(
    workspace: Workspace,
    terminal: Terminal,
    query: tuple[str, ...],
    k: int,
    by: Method,
    kind: Kind,
    **filters: tuple[str, ...],
) -> None:
    """Find the passages or summaries that best match a query."""
    from noesis_assets.api import Noesis
    from noesis_assets.live.handoff import hand_over
    from noesis_assets.retrieval.filters import Filters
    from noesis_assets.retrieval.hits import place_of

    text, chosen = " ".join(query), Filters(**filters)
    results = hand_over(workspace, "search", text, k, by, chosen, kind)
    results = results or Noesis.on(workspace).search(text, k, by=by, kind=kind, filters=chosen)
    if results.notice or not results.hits:
        terminal.notice(results.notice or "Nothing matches.")
    terminal.json([asdict(hit) for hit in results.hits])
    for hit in results.hits:
        source = f"{hit.source}:" if len(workspace.sources) > 1 else ""
        written = f"({hit.level}, {hit.writer}{', stale' * hit.stale})" if hit.level else ""
        extras = [
            hit.heading,
            written,
            f"@{hit.commit[:12]}" if hit.commit else "",
            *(f"#{tag}" for tag in hit.tags),
        ]
        terminal.line(
            one_line(
                "  ".join(
                    [
                        source + place_of(hit.path or hit.source, hit.start_line, None, hit.page),
                        *filter(None, extras),
                    ]
                )
            ),
            "cyan",
            bold=True,
        )
        _excerpt(terminal, hit)
        terminal.line()


def _excerpt(terminal: Terminal, hit: Hit) -> None:
    from noesis_assets.reading.formats import LINE_BASED, format_of

    text = textwrap.dedent(hit.text)
    if hit.level:
        terminal.paragraph(text, "    ")
    elif format_of(hit.path) in LINE_BASED and not is_url(hit.path):
        terminal.line(textwrap.indent(text, "    "))
    else:
        terminal.paragraph(_HARD_WRAP.sub(" ", text), "    ")
