"""Every feature through every interface, in seconds, on a small input and on three awkward ones.

    python -m benchmarks.width FOLDER [--inputs small folder text pdf] [--formats FOLDER]

FOLDER is the small input, and should hold code. First builds get random vectors, as in growth.py, and all
else uses the default model. Commands are whole processes. Other calls are timed the second time.
"""

import argparse
import asyncio
import json
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.growth import Figures, first_build
from benchmarks.measure import noesis
from benchmarks.pages import page_times
from benchmarks.running import NOESIS, UP, address_of, running, wait_until_idle
from noesis_assets import Noesis
from noesis_assets.config.settings import Limits, ReadingSettings
from noesis_assets.orchestration.instance import open_instance
from noesis_assets.reading.direct import read_directly
from noesis_assets.reading.formats import CONVERTED, format_of
from noesis_assets.resources.converter.job import Job
from noesis_assets.resources.converter.pool import Converter
from tests.support.daemon import Daemon
from tests.support.files import paragraph, pdf, prose

QUERY = "balon kumar"


def _pdf(first_word: str) -> bytes:
    pages = ("\n".join(paragraph(f"{page} {line}", 11) for line in range(40)) for page in range(1000))
    return pdf(f"{first_word} {next(pages)}", *pages)


def write_input(name: str, docs: Path, small: Path) -> Path:
    """Returns the file to edit and to read."""
    if name == "small":
        return max(shutil.copytree(small, docs).glob("*.md"), key=lambda file: file.stat().st_size)
    docs.mkdir()
    if name == "folder":
        for number in range(20_000):
            (docs / f"{number}.md").write_text(prose(number, 1))
    elif name == "text":
        (docs / "0.txt").write_text(prose(0, 138_000))
    else:
        (docs / "0.pdf").write_bytes(_pdf("First"))
    return next(docs.glob("0.*"))


def _second_call(call: Callable[[], object]) -> float:
    call()
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def commands(home: Path, file: Path, symbol: str | None) -> Figures:
    def timed(*arguments: str) -> tuple[str, float]:
        return f"`{' '.join(arguments[:2])}`", noesis(home, *arguments).seconds

    timed("sync")  # the first build had other settings
    yield "`sync`, nothing changed", timed("sync")[1]
    file.write_bytes(_pdf("Edited") if file.suffix == ".pdf" else b"Edited " + file.read_bytes())
    yield "`sync`, one edit", timed("sync")[1]
    yield from (timed(*words.split()) for words in ("status", "check", "check --deep", "doc list", "summary"))
    calls = {"search": QUERY, "why": file.name, "export": str(home / "out"), "callers": symbol}
    yield from ((f"`{name}`", timed(name, argument)[1]) for name, argument in calls.items() if argument)
    yield timed("gc")


def python(home: Path, file: Path, symbol: str | None) -> Figures:
    with Noesis(home) as index:
        calls = {"search": [QUERY], "documents": [], "document": [file.name], "summaries": [], "status": []}
        for name, arguments in (calls | ({"callers": [symbol]} if symbol else {})).items():
            yield f"Python `{name}`", _second_call(partial(getattr(index, name), *arguments))


def dagster(home: Path) -> Figures:
    with Noesis(home) as index, open_instance(index._workspace.home) as instance:
        daemon = Daemon(argparse.Namespace(home=home, workspace=lambda tenant: index._workspace), instance)
        yield "Dagster run, nothing changed", _second_call(daemon.run)
        yield "Sensor tick", _second_call(lambda: Daemon(daemon.world, instance).tick())


def http(home: Path, file: Path) -> Figures:
    key = noesis(home, "key", "create").report["key"]
    doc_id = noesis(home, "doc", "show", file.name).report["doc_id"]
    headers, own = {"Authorization": f"Bearer {key}"}, f"documents/{doc_id}"
    with running(UP, home) as up:
        server = HTTPConnection(address_of(home).removeprefix("http://"))
        wait_until_idle(up)

        def get(call: str) -> None:
            server.request("GET", f"/api/v1/{call}", headers=headers)
            reply = server.getresponse()
            assert reply.status == 200 and json.load(reply), call

        calls = {"search": "search?q=balon+kumar", "list": "documents", "summaries": "summaries"}
        calls |= {"text": f"{own}?end=20000", "passages": f"{own}/chunks", "why": f"{own}/why"}
        yield from ((f"HTTP {name}", _second_call(partial(get, call))) for name, call in calls.items())
        pages = {"search": calls["search"], "documents": "documents", "summaries": "summaries"}
        pages |= {tab: f"document?id={doc_id}&tab={tab}" for tab in ("content", "chunks", "summary", "why")}
        for name, seconds in page_times(address_of(home), key, pages):
            yield f"The explorer's {name}", seconds


async def mcp(home: Path, file: Path) -> list[tuple[str, float]]:
    calls = {
        "search": {"query": QUERY},
        "read_document": {"document": file.name},
        "summary": {},
        "freshness": {},
    }
    times = {}
    async with Client(
        StdioServerParameters(command=NOESIS[0], args=[*NOESIS[1:], "mcp", "--home", str(home)])
    ) as client:
        for name, arguments in [*calls.items()] * 2:
            started = time.perf_counter()
            assert not (await client.call_tool(name, arguments)).is_error
            times[f"MCP `{name}`"] = time.perf_counter() - started
    return list(times.items())


def measure(name: str, home: Path, small: Path) -> Figures:
    file = write_input(name, home / "docs", small)
    build = first_build(home)
    yield "First build, s", build.seconds
    yield "First build, peak MB", build.peak_mb
    with Noesis(home) as index:
        symbol = min(index._workspace.store.symbols.values("name", "kind = 'function'"), default=None)
    yield from commands(home, file, symbol)
    yield from python(home, file, symbol)
    yield from dagster(home)
    yield from http(home, file)
    yield from asyncio.run(mcp(home, file))


def conversions(folder: Path) -> None:
    converter, by_format = Converter(), defaultdict(list)
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        job = Job(file.read_bytes(), format_of(file.name), Limits(), ReadingSettings())
        direct = partial(read_directly, job.data, job.kind, job.reading)
        by_format[job.kind].append(
            _second_call(partial(converter.convert, job) if job.kind in CONVERTED else direct)
        )
    converter.close()
    for kind, times in by_format.items():
        print(f"{kind}: {len(times)} files in {sum(times):.2f} s, the slowest in {max(times):.2f} s")


def main() -> None:
    names = ["small", "folder", "text", "pdf"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--inputs", nargs="*", choices=names, default=names)
    parser.add_argument("--formats", type=Path, help="also time the conversion of these files, by format")
    arguments = parser.parse_args()
    for name in arguments.inputs:
        with tempfile.TemporaryDirectory() as scratch:
            for row, figure in measure(name, Path(scratch), arguments.folder):
                print(f"| {name} | {row} | {figure:.3g} |", flush=True)
    if arguments.formats:
        conversions(arguments.formats)


if __name__ == "__main__":
    main()
