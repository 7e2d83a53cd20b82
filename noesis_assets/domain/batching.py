"""Bounded batches and bounded concurrency, which keep every stage's memory flat."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice

CORES = os.process_cpu_count() or 1


def batches[T](
    items: Iterable[T],
    count: int,
    weigh: Callable[[T], int] = lambda item: 0,
    weight: float = math.inf,
    seconds: float = math.inf,
) -> Iterator[list[T]]:
    """Groups of at most `count` items and `weight` in all; a heavier item goes alone.

    A group also ends once its items have taken `seconds` to arrive.
    """
    batch: list[T] = []
    total, started = 0, time.monotonic()
    for item in items:
        size = weigh(item)
        if batch and (len(batch) >= count or total + size > weight or time.monotonic() - started > seconds):
            yield batch
            batch, total, started = [], 0, time.monotonic()
        batch.append(item)
        total += size
    if batch:
        yield batch


def in_flight[T, R](work: Callable[[T], R], items: Iterable[T], limit: int) -> Iterator[list[tuple[T, R]]]:
    """For paid work. Runs it on `limit` items at a time, and yields those that have finished.

    New work starts only when the caller comes back for more. A caller that saves what it is given
    therefore loses at most `limit` items in a crash.
    """
    waiting = iter(items)
    running: dict[Future[R], T] = {}
    with _threads(limit) as pool:
        while True:
            running |= {pool.submit(work, item): item for item in islice(waiting, limit - len(running))}
            if not running:
                return
            done, _ = wait(running, return_when=FIRST_COMPLETED)
            yield [(running.pop(future), future.result()) for future in done]


def each[T, R](work: Callable[[T], R], items: Iterable[T], limit: int) -> Iterator[tuple[T, R]]:
    """For unpaid work, which may run ahead of the caller. With a `limit` of one, no thread is used."""
    if limit == 1:
        yield from ((item, work(item)) for item in items)
        return
    with _threads(limit) as pool:
        yield from pool.map(lambda item: (item, work(item)), items, buffersize=2 * limit)


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """An interrupt does not wait for them."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
