"""How much of the allowed concurrency a sync keeps busy, against an endpoint that takes 200 ms a request.

    python -m benchmarks.in_flight [--files 2000]

The share is of the time from a stage's first request to its last reply. For comparison, as many threads
then call litellm in a loop, and do nothing else.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.growth import write_source
from benchmarks.measure import noesis, run_python
from noesis_assets.config.settings import Settings
from tests.support.models import ModelServer

LATENCY = 0.2
_BARE = """
import sys
from concurrent.futures import ThreadPoolExecutor
from noesis_assets.resources.provider import load_litellm

def ask(number):
    messages = [{"role": "user", "content": "word " * 800}]
    load_litellm().completion("openai/slow", messages, api_base=sys.argv[1], api_key="none")

ask(0)
list(ThreadPoolExecutor(int(sys.argv[2])).map(ask, range(400)))
"""


def slow_server(latency: float = LATENCY) -> ModelServer:
    server = ModelServer()
    server.respond = lambda inputs: time.sleep(latency)
    return server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000, help="of ten passages each")
    embedder, llm, defaults = slow_server(), slow_server(), Settings()
    models = {
        "NOESIS_EMBEDDING__MODEL": "openai/slow",
        "NOESIS_EMBEDDING__API_BASE": embedder.url,
        "NOESIS_LLM__MODEL": "openai/slow",
        "NOESIS_LLM__API_BASE": llm.url,
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_source(home := Path(scratch), parser.parse_args().files)
        noesis(home, "sync", home / "docs", environment=models)
    bare = slow_server()
    run_python("-c", _BARE, bare.url, str(defaults.llm.concurrency))
    passages = [span for span in embedder.spans if span < min(llm.spans)]
    for stage, spans, allowed in (
        ("Embedding", passages, defaults.embedding.concurrency),
        ("Summarizing", llm.spans, defaults.llm.concurrency),
        ("Bare litellm", bare.spans[1:], defaults.llm.concurrency),
    ):
        seconds = max(end for _, end in spans) - min(spans)[0]
        share = sum(end - start for start, end in spans) / seconds / allowed
        print(f"{stage}: {len(spans):,} requests in {seconds:.1f} s, {share:.0%} of {allowed} in flight")


if __name__ == "__main__":
    main()
