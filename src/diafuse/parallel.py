"""Running work on every core without oversubscribing any."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map[T, R](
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


def run_jobs(jobs: Generator[Callable[[], object]], threads: int) -> None:
    """Run jobs that must be made in order. Each thread makes its own next one, so none just hands out.

    An error or Ctrl-C stops the making.
    """
    lock = threading.Lock()

    def take() -> Callable[[], object] | None:
        with lock:
            return next(jobs, None)

    def work() -> None:
        try:
            while job := take():
                job()
        finally:
            with lock:
                jobs.close()

    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(work) for _ in range(threads - 1)]
        work()
    for other in others:
        other.result()


class _Blas:
    """BLAS's own threads would compete with our pools, and make sums depend on the number of cores."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        """The setting is the whole process's, so it is restored only when the last caller leaves."""
        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _Blas().one_thread
