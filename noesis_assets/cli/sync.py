"""`noesis sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, counted, problem_json
from noesis_assets.cli.wiring import command
from noesis_assets.syncing.report import CHANGE_COUNTS, MODEL_COUNTS, SyncReport

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@command()
@click.argument("targets", nargs=-1, metavar="[PATH or SOURCE]...")
@click.option("--rehash", is_flag=True, help="Read every file again and mend any damage.")
@click.option("--allow-removals", is_flag=True, help="Confirm that files that vanished at once were deleted.")
def sync(
    workspace: Workspace, terminal: Terminal, targets: tuple[str, ...], rehash: bool, allow_removals: bool
) -> int:
    """Bring sources up to date, all by default.

    A path inside a source syncs that part. A new folder is first added as a source.
    """
    from noesis_assets.stages.sources import cautions_about
    from noesis_assets.syncing.sync import sync

    report = sync(workspace, targets, rehash, allow_removals)
    terminal.json(
        {
            "complete": report.complete,
            **{name: report.counts[name] for name in (*CHANGE_COUNTS, *MODEL_COUNTS)},
            "cost_usd": report.cost_usd,
            "problems": [problem_json(problem) for problem in report.problems],
            "left_out": report.left_out,
        }
    )
    for name in report.new_sources:
        terminal.line(f"Added the source {name} to {workspace.home.settings_file}.")
        for caution in cautions_about(workspace, name):
            terminal.notice(caution)
    _describe(terminal, report)
    return 0 if report.complete else 1


def _describe(terminal: Terminal, report: SyncReport) -> None:
    counts = report.counts
    if report.left_out:
        terminal.line(
            "Left out: " + ", ".join(f"{why} ({n:,})" for why, n in report.left_out.most_common()) + "."
        )
    terminal.problems(report.problems)
    changes = ", ".join(f"{counts[name]:,} {name}" for name in CHANGE_COUNTS if counts[name]) or "no files"
    summary = f"{'Up to date' if report.complete else 'Not complete'}: {changes}."
    if counts["embedded_texts"]:
        cost = f", ${report.cost_usd:.4f}" if report.cost_usd else ""
        tokens = counted(counts["embedded_tokens"], "token")
        summary += f" Embedded {counted(counts['embedded_texts'], 'chunk')} ({tokens}{cost})."
    terminal.line(summary, "green" if report.complete else "red")
