"""`noesis sync`."""

from typing import TYPE_CHECKING, Any

import click

from noesis_assets.cli.terminal import Terminal, counted, dollars, one_line, problem_json
from noesis_assets.cli.wiring import command
from noesis_assets.domain.results import MODEL_COUNTS
from noesis_assets.syncing.report import CHANGE_COUNTS, SyncReport

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace

_CHANGES_SHOWN = 20


@command()
@click.argument("targets", nargs=-1, metavar="[PATH or SOURCE]...")
@click.option("--rehash", is_flag=True, help="Read every file again and mend any damage.")
@click.option("--allow-removals", is_flag=True, help="Confirm that files that vanished at once were deleted.")
@click.option(
    "--dry-run", is_flag=True, help="Show what would change and what it would cost. Changes nothing."
)
@click.option("--max-llm-calls", type=click.IntRange(0), metavar="N", help="Stop before more calls.")
@click.option(
    "--max-tokens",
    type=click.IntRange(0),
    metavar="N",
    help="Stop before more tokens, embeddings' too.",
)
@click.option("--max-cost", type=click.FloatRange(0), metavar="USD", help="Stop before spending more.")
def sync(
    workspace: Workspace,
    terminal: Terminal,
    targets: tuple[str, ...],
    rehash: bool,
    allow_removals: bool,
    dry_run: bool,
    **caps: Any,
) -> int:
    """Bring sources up to date, all by default.

    A path inside a source syncs that part. A new folder is first added as a source.
    """
    from noesis_assets.api import Noesis
    from noesis_assets.live.handoff import hand_over
    from noesis_assets.stages.sources import cautions_about
    from noesis_assets.syncing.targets import anchored

    is_plain = not (dry_run or rehash) and all(cap is None for cap in caps.values())
    report = hand_over(workspace, "sync", anchored(workspace, targets), allow_removals) if is_plain else None
    if report is None:
        report = Noesis.on(workspace).sync(
            *targets, rehash=rehash, allow_removals=allow_removals, dry_run=dry_run, **caps
        )
    changes = [{"source": source, "path": path, "change": change} for source, path, change in report.changes]
    terminal.json(
        {
            "complete": report.complete,
            **{name: report.counts[name] for name in (*CHANGE_COUNTS, *MODEL_COUNTS)},
            "cost_usd": report.cost_usd,
            "problems": [problem_json(problem) for problem in report.problems],
            "left_out": report.left_out,
            "unpriced_models": report.unpriced,
            **({"dry_run": True, "changes": changes} if dry_run else {}),
        }
    )
    for name in report.new_sources:
        terminal.line(
            f"{'Would add' if dry_run else 'Added'} the source {name} to {workspace.home.settings_file}."
        )
        for caution in () if dry_run else cautions_about(workspace, name):
            terminal.notice(caution)
    if dry_run:
        _list_changes(terminal, report)
    _describe(terminal, report, dry_run)
    return 0 if report.complete else 1


def _list_changes(terminal: Terminal, report: SyncReport) -> None:
    for source, path, change in report.changes[:_CHANGES_SHOWN]:
        terminal.line(one_line(f"  {source}:{path}  {change}"))
    if len(report.changes) > _CHANGES_SHOWN:
        terminal.line(f"  and {len(report.changes) - _CHANGES_SHOWN:,} more; --json lists them all")


def _describe(terminal: Terminal, report: SyncReport, dry_run: bool) -> None:
    counts = report.counts
    if report.left_out:
        terminal.line(
            "Left out: " + ", ".join(f"{why} ({n:,})" for why, n in report.left_out.most_common()) + "."
        )
    terminal.problems(report.problems)
    changes = ", ".join(f"{counts[name]:,} {name}" for name in CHANGE_COUNTS if counts[name]) or "no files"
    state = "Dry run" if dry_run else "Up to date" if report.complete else "Not complete"
    bound = "at most " if dry_run and counts["llm_calls"] else ""
    sentences = [f"{state}: {changes}."]
    if counts["embedded_texts"]:
        texts, tokens = counted(counts["embedded_texts"], "text"), counted(counts["embedded_tokens"], "token")
        sentences.append(f"{'Would embed' if dry_run else 'Embedded'} {bound}{texts} ({tokens}).")
    if counts["llm_calls"]:
        calls, tokens = counted(counts["llm_calls"], "LLM call"), counted(counts["llm_tokens"], "token")
        sentences.append(f"{'Would make' if dry_run else 'Made'} {bound}{calls} ({tokens}).")
    if report.cost_usd:
        sentences.append(f"Cost: {bound}{dollars(report.cost_usd)}.")
    terminal.line(" ".join(sentences), "green" if report.complete else "red")
    for model in report.unpriced:
        terminal.line(f"The price of {model} is unknown, so no cost or dollar budget counts it.", "yellow")
