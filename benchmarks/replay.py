"""LLM calls for each of a repository's last commits, beside a full rebuild. The models count, on loopback.

python -m benchmarks.replay REPOSITORY [--commits 100]

The LLM's reply changes whenever its prompt does, so no cascade stops early. Fails unless the index ends equal
to a clean build.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.models import ModelServer
from tests.support.repos import git
from tests.support.world import SHARED_CONVERTER, World


def world_at(folder: Path, repository: Path, commit: str, server: ModelServer) -> World:
    folder.mkdir()
    world = World(folder)
    world.model = None
    models = {"model": "openai/counting", "api_base": server.url}
    world.configure(embedding=models, llm=models, summaries={})
    world.configure_source(location=str(repository), git=True, ref=commit)
    return world


def llm_calls(world: World, server: ModelServer) -> int:
    before = len(server.prompts)
    report = world.json("sync")
    assert report["llm_calls"] == len(server.prompts) - before
    return report["llm_calls"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    arguments = parser.parse_args()
    repository, server = arguments.repository.resolve(), ModelServer()
    first, *commits = git(
        repository, "rev-list", "--first-parent", "--reverse", f"-{arguments.commits + 1}", "HEAD"
    ).split()
    with tempfile.TemporaryDirectory() as scratch:
        replayed = world_at(Path(scratch, "replayed"), repository, first, server)
        llm_calls(replayed, server)
        calls, seconds = [], []
        for commit in commits:
            replayed.configure_source(ref=commit)
            started = time.perf_counter()
            calls.append(llm_calls(replayed, server))
            seconds.append(time.perf_counter() - started)
        assert len(server.prompts) == len(set(server.prompts)), "a prompt was paid for twice"
        clean = world_at(Path(scratch, "clean"), repository, commits[-1], server)
        rebuild = llm_calls(clean, server)
        assert replayed.content() == clean.content(), "the index differs from a clean build"
    SHARED_CONVERTER.close()
    print(f"{len(commits)} commits to {commits[-1][:12]} equal a clean build, which takes {rebuild} calls")
    figures = (
        statistics.median(calls),
        statistics.mean(calls),
        statistics.quantiles(calls, n=10)[-1],
        max(calls),
    )
    for name, figure in zip(("median", "mean", "90th percentile", "most"), figures, strict=True):
        print(f"{name}: {figure:.1f} calls, {figure / rebuild:.2%} of a rebuild")
    print(f"median sync in a warm process: {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    main()
