"""Warm hybrid search through each interface, beside a raw LanceDB query, and the vector index's recall.

python -m benchmarks.search_speed HOME QUERIES...

HOME is synced with the default model, and nothing else runs on it. QUERIES are queries.jsonl files. The
interfaces take turns at each query. The raw hybrid query runs on the same table and indexes, and its time
includes embedding the query.
"""

import argparse
import asyncio
import json
import statistics
import time
from collections import defaultdict
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import lancedb
import numpy as np
from mcp import Client, StdioServerParameters

from benchmarks.measure import noesis as command
from benchmarks.running import INDEX, NOESIS, address_of, running, wait_until_idle
from noesis_assets import Noesis
from noesis_assets.config.settings import DEFAULT_MODEL
from noesis_assets.resources.embedder.local import LocalEmbedder

_QUERIES_A_FILE = 50


def recall(noesis: Noesis, table: lancedb.table.Table, model: LocalEmbedder, queries: list[str]) -> float:
    """A hit counts if it is as near as the true tenth, since equal texts tie."""
    vectors = (
        table.search()
        .select(["vector"])
        .limit(None)
        .to_arrow()["vector"]
        .combine_chunks()
        .flatten()
        .to_numpy()
    )
    shares = []
    for query, vector in zip(queries, model.embed(queries).vectors, strict=True):
        tenth = np.sort(vectors.reshape(-1, len(vector)) @ vector)[-10]
        hits = noesis.search(query, by="vector").hits
        shares.append(sum(hit.similarity >= tenth - 1e-5 for hit in hits) / 10)
    return statistics.mean(shares)


async def measure(home: Path, queries: list[str]) -> None:
    model, noesis = LocalEmbedder(DEFAULT_MODEL, home, None), Noesis(home)
    table = lancedb.connect(home / INDEX).open_table("chunks")
    model.load_for_single_texts()
    noesis.warm_up()
    print(f"{table.count_rows():,} chunks; recall@10 {recall(noesis, table, model, queries):.3f}")
    headers = {"Authorization": f"Bearer {command(home, 'key', 'create').report['key']}"}
    tools = StdioServerParameters(command=NOESIS[0], args=[*NOESIS[1:], "mcp", "--home", str(home)])
    with running([*NOESIS, "up", "--port=0", "--dagster-port=0"], home) as up:
        server = HTTPConnection(address_of(home).removeprefix("http://"))
        async with Client(tools) as client:

            async def raw(query: str) -> None:
                hybrid = table.search(query_type="hybrid").vector(model.embed([query]).vectors[0]).text(query)
                assert hybrid.distance_type("cosine").limit(10).to_list()

            async def python(query: str) -> None:
                assert noesis.search(query).hits

            async def http(query: str) -> None:
                server.request("GET", f"/api/v1/search?{urlencode({'q': query})}", headers=headers)
                assert json.load(server.getresponse())[0]

            async def mcp(query: str) -> None:
                assert not (await client.call_tool("search", {"query": query, "k": 10})).is_error

            wait_until_idle(up)
            times = defaultdict(list)
            for query in queries * 2:
                for interface in (raw, python, http, mcp):
                    started = time.perf_counter()
                    await interface(query)
                    times[interface.__name__].append(time.perf_counter() - started)
    medians = {name: statistics.median(seconds[len(queries) :]) for name, seconds in times.items()}
    for name, seconds in medians.items():
        print(f"{name}: {seconds * 1000:.1f} ms, {seconds / medians['raw']:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("queries", type=Path, nargs="+")
    arguments = parser.parse_args()
    lines = (line for file in arguments.queries for line in file.read_text().splitlines()[:_QUERIES_A_FILE])
    asyncio.run(
        measure(arguments.home.resolve(), [json.loads(line)["text"].replace('"', " ") for line in lines])
    )


if __name__ == "__main__":
    main()
