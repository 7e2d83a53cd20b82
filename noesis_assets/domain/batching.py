"""Bounded batches and bounded concurrency, which keep every stage's memory flat."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import chain, islice

CORES = os.process_cpu_count() or 1
_GATHERING_SECONDS = 0.2  # while others are queued; a commit for each reply would slow the requests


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
    """Runs `work` on `limit` items at a time, and yields those that have finished.

    Fewer than `limit` more are queued, to go on with while the caller saves what it was given. So a crash
    loses what is running, and at worst as much again.
    """
    waiting = iter(items)
    running: dict[Future[R], T] = {}
    pool = ThreadPoolExecutor(limit)
    try:
        while True:
            running |= {
                pool.submit(work, item): item for item in islice(waiting, 2 * limit - 1 - len(running))
            }
            if not running:
                return
            done, busy = wait(running, return_when=FIRST_COMPLETED)
            deadline = time.monotonic() + _GATHERING_SECONDS
            while len(busy) > limit and (left := deadline - time.monotonic()) > 0:
                done, busy = done | (more := wait(busy, left, FIRST_COMPLETED)).done, more.not_done
            yield [(running.pop(future), future.result()) for future in done]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def each[T, R](work: Callable[[T], R], items: Iterable[T], limit: int) -> Iterator[tuple[T, R]]:
    """As they finish. With a `limit` of one, no thread is used."""
    if limit == 1:
        return ((item, work(item)) for item in items)
    return chain.from_iterable(in_flight(work, items, limit))
