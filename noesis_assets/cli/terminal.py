"""Printing. Results go to standard output, all else to standard error, and users' text stays text."""

import json
import re
import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from noesis_assets.domain.progress import Advance
from noesis_assets.domain.results import Problem

# Control characters and the marks that reverse the direction of text.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PATHS_SHOWN = 5


def plain(text: object) -> str:
    return _UNSAFE.sub("\ufffd", str(text))


def one_line(text: object) -> str:
    return plain(text).replace("\n", "\ufffd").replace("\t", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 else f"${usd:.6f}".rstrip("0").ljust(5, "0")


def problem_json(problem: Problem) -> dict[str, object]:
    return {
        "source": problem.source,
        "path": problem.path,
        "reason": problem.explanation,
        "behind": problem.behind,
    }


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json

    def json(self, value: object) -> None:
        if self.as_json:
            click.echo(json.dumps(value, indent=2))

    def line(self, text: str = "", colour: str | None = None, bold: bool = False) -> None:
        if not self.as_json:
            click.secho(plain(text), fg=colour, bold=bold or None)

    def piece(self, text: str) -> None:
        if not self.as_json:
            click.echo(plain(text), nl=False)

    def paragraph(self, text: str, indent: str) -> None:
        """Wrapped to the terminal."""
        width = max(min(shutil.get_terminal_size().columns, 110), len(indent) + 30)
        for line in text.split("\n"):
            self.line(textwrap.fill(line, width, initial_indent=indent, subsequent_indent=indent))

    def notice(self, text: str, colour: str | None = "yellow") -> None:
        click.secho(one_line(text), fg=colour, err=True)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        cells = [list(header), *([one_line(cell) for cell in row] for row in rows)]
        widths = [min(60, max(map(len, column))) for column in zip(*cells, strict=True)]
        for index, row in enumerate(cells):
            self.line("  ".join(map(str.ljust, row, widths, strict=True)).rstrip(), bold=index == 0)

    def problems(self, problems: Sequence[Problem]) -> None:
        """Grouped by cause, with what is behind last, where the eye lands."""
        places = defaultdict(list)
        for problem in problems:
            places[problem.behind, problem.explanation].append(problem.place)
        for (behind, reason), found in sorted(places.items()):
            self.line(
                f"{'Behind' if behind else 'Problem'}: {one_line(reason)}", "red" if behind else "yellow"
            )
            for place in found[:_PATHS_SHOWN]:
                self.line(f"  {one_line(place)}")
            if len(found) > _PATHS_SHOWN:
                self.line(f"  and {len(found) - _PATHS_SHOWN:,} more; --json lists them all")

    @contextmanager
    def progress(self, label: str, total: int) -> Iterator[Advance]:
        if not total or not sys.stderr.isatty():
            yield lambda done: None
            return
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.advance(task, done)
