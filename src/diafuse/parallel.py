"""Running work on every core without oversubscribing any."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(
    work: Callable[[T], R],
    items: Iterable[T],
    threads: int | None,
    advance: Callable[[float], None] = lambda done: None,
) -> Iterator[R]:
    """`map` on a pool of threads, in order, telling `advance` the share that is done.

    An error or Ctrl-C cancels what has not begun.
    """
    pool, queue = ThreadPoolExecutor(threads or usable_cores()), list(items)
    try:
        advance(0.0)
        for done, result in enumerate(pool.map(work, queue), 1):
            advance(done / len(queue))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
