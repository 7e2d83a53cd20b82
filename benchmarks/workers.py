"""A first build on one Celery worker and on two, with a model server that has a fixed latency.

    python -m benchmarks.workers [--files 1200] [--latency 2]

It starts PostgreSQL, Redis and SeaweedFS as the tests do. The source and the store are in S3, and all
settings but the models are the defaults. The time is that of the whole Dagster run.
"""

import argparse
import os
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

from benchmarks.in_flight import slow_server
from tests.support.cluster import Cluster
from tests.support.files import prose
from tests.support.servers import Servers


def build(servers: Servers, workers: int, files: int, latency: float) -> float:
    server = slow_server(latency)
    model = {"model": "openai/slow", "api_base": server.url}
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Cluster(servers, Path(scratch), embedding=model, llm=model)) as cluster,
        mock.patch.dict(os.environ, cluster.environment),
    ):
        for number in range(files):
            cluster.put(f"{number // 100}/{number}.md", prose(number, 10))
        instance = cluster.instance()
        cluster.add_workers(workers)
        assert cluster.launch(instance).wait() == 0
        (run,) = instance.get_run_records()
        steps = instance.get_run_step_stats(run.dagster_run.run_id)
    assert len(server.texts) == len(set(server.texts)) and len(server.prompts) == len(set(server.prompts))
    shares = sum(step.end_time - step.start_time for step in steps if "[" in step.step_key)
    seconds = run.end_time - run.start_time
    print(f"{workers} worker(s): {seconds:.0f} s; the shares' times add up to {shares:.0f} s", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1200, help="of ten passages each")
    parser.add_argument("--latency", type=float, default=2, help="seconds a request")
    arguments = parser.parse_args()
    with closing(Servers()) as servers:
        one, two = (build(servers, workers, arguments.files, arguments.latency) for workers in (1, 2))
    print(f"two workers are {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
