"""A Jupyter notebook's cells, each with the lines that it has in the .ipynb file. Outputs are left out."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from noesis_assets.domain.extract import Extract, Section
from noesis_assets.reading.markup import read_markdown

_SOURCE_KEY = re.compile(r'"source"\s*:\s*(?=(\[?\s*))')


def read_notebook(raw: str) -> Extract:
    try:
        cells = [(cell["cell_type"], cell["source"]) for cell in json.loads(raw)["cells"]]
        return Extract.join(list(_read_cells(raw, cells)))
    except ValueError, KeyError, TypeError, RecursionError, StopIteration, RuntimeError:
        return Extract(problem="corrupt: not a Jupyter notebook of format 4", damaged=True)


def _read_cells(raw: str, cells: list[tuple[str, str | list[str]]]) -> Iterator[Extract]:
    sources = _sources_with_lines(raw)
    heading = ""
    for kind, source in cells:
        # Outputs and metadata may have a key of the same name.
        first, last = next(lines for value, lines in sources if value == source)
        text = "".join(source).replace("\r\n", "\n").encode(errors="replace").decode()
        if kind == "markdown":
            cell = read_markdown(text, heading=heading)
        else:
            cell = Extract(text, sections=(Section(0, heading),))
        heading = cell.sections[-1].heading
        sections = (
            section._replace(lines=(min(first + text.count("\n", 0, section.start), last), last))
            for section in cell.sections
        )
        yield replace(cell, sections=tuple(sections))


def _sources_with_lines(raw: str) -> Iterator[tuple[object, tuple[int, int]]]:
    line, position = 1, 0
    for key in _SOURCE_KEY.finditer(raw):
        value, end = json.JSONDecoder().raw_decode(raw, key.end())
        line += raw.count("\n", position, key.end(1))
        position = key.end(1)
        yield value, (line, line + raw[position:end].rstrip("] \t\n").count("\n"))
