"""`noesis status` and `noesis check`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from noesis_assets.cli.terminal import Terminal, problem_json
from noesis_assets.cli.wiring import command
from noesis_assets.domain.errors import UsageError

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@command()
def status(workspace: Workspace, terminal: Terminal) -> None:
    """Show what is fresh, behind or failed."""
    from noesis_assets.api import Noesis

    found = Noesis.on(workspace).status()
    sources = [
        asdict(source) | {"fresh": source.fresh, "problems": list(map(problem_json, source.problems))}
        for source in found.sources
    ]
    terminal.json(vars(found) | {"sources": sources})
    terminal.line(f"Index         {found.uri}\nDAGSTER_HOME  {found.dagster_home}")
    terminal.line(f"Model         {found.model or 'none yet'}\n")
    if not sources:
        terminal.line("There are no sources yet: run `noesis sync FOLDER`.")
        return
    terminal.table(
        ["SOURCE", "STATE", "DOCUMENTS", "CHUNKS", "LOCATION"],
        [
            (s.name, "fresh" if s.fresh else "behind", s.documents, s.chunks, s.location)
            for s in found.sources
        ],
    )
    terminal.problems([problem for source in found.sources for problem in source.problems])


@command()
@click.option("--deep", is_flag=True, help="Also read every file again and compare with a clean build.")
def check(workspace: Workspace, terminal: Terminal, deep: bool) -> int:
    """Check that the index is exact. Writes no index data and calls no model."""
    workspace.require_index()
    from noesis_assets.checks.integrity import CHECKS, DEEP_CHECK
    from noesis_assets.orchestration.runs import check_source

    if not workspace.sources:
        raise UsageError(f"There is nothing to check: {workspace.home.settings_file} lists no sources.")
    checks = [*CHECKS, DEEP_CHECK] if deep else list(CHECKS)
    outcomes = []
    for source in workspace.sources:
        findings = check_source(workspace, source, checks)
        for name in (check.name for check in checks):
            problems = sorted(findings[name], key=lambda problem: problem.place)
            listed = list(map(problem_json, problems))
            outcomes.append({"name": name, "source": source, "passed": not problems, "problems": listed})
            terminal.line(f"{'FAIL' if problems else 'ok':<5} {source}: {name}", "red" if problems else None)
            terminal.problems(problems)
    passed = all(outcome["passed"] for outcome in outcomes)
    terminal.json({"passed": passed, "checks": outcomes})
    if not passed:
        terminal.line("`noesis sync` catches up; `noesis sync --rehash` also mends damage.")
    return 0 if passed else 1
