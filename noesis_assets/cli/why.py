"""`noesis why`."""

from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, counted, dollars, one_line
from noesis_assets.cli.wiring import command

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@command()
@click.argument("doc")
def why(workspace: Workspace, terminal: Terminal, doc: str) -> None:
    """Show what was recomputed since a document last changed, why, and at what cost."""
    workspace.require_index()
    from noesis_assets.retrieval.why import chains_of, why

    document, roots = why(workspace.store, doc)
    chains = list(chains_of(roots))
    totals = {
        name: sum(getattr(chain[-1], name) for chain in chains) for name in ("llm_calls", "tokens", "usd")
    }
    items = [
        {name: value for name, value in vars(chain[-1]).items() if name != "led_to"}
        | {
            "time": chain[-1].time.isoformat(),
            "because": [cause.description for cause in reversed(chain[:-1])],
        }
        for chain in chains
    ]
    terminal.json(document | totals | {"items": items})
    for *causes, item in chains:
        start = "  " * len(causes) if causes else f"{item.time.astimezone():%Y-%m-%d %H:%M}  "
        cost = f"  [{_cost(item.llm_calls, item.tokens, item.usd)}]" if item.tokens or item.llm_calls else ""
        terminal.line(one_line(start + item.description + cost), None if causes else "cyan")
    if chains:
        terminal.line(f"In all: {_cost(**totals)}.")
    else:
        terminal.line("Nothing was recomputed for it within the retention period.")


def _cost(llm_calls: int, tokens: int, usd: float) -> str:
    calls = [counted(llm_calls, "LLM call")] * bool(llm_calls)
    return ", ".join([*calls, counted(tokens, "token"), *[dollars(usd)] * bool(usd)])
