"""How work is run: on how many threads, who is told of its progress, and who may stop it."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

from diafuse.errors import Cancelled, check_count

# Called with a stage's name and the share of it that is done, from 0 to 1; possibly from another thread.
type Progress = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    """Report progress to nobody."""


@dataclass(frozen=True)
class Runtime:
    """What every stage is given beside its data. No result depends on it."""

    threads: int | None = None  # None: every core that the process may use
    progress: Progress = no_progress
    cancel: threading.Event | None = None  # once it is set, the next report or step raises `Cancelled`

    def __post_init__(self) -> None:
        check_count("threads", self.threads)
        if self.cancel is not None:
            object.__setattr__(self, "progress", partial(self._report, self.progress))

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()

    def map[T, R](self, work: Callable[[T], R], items: Iterable[T], stage: str | None = None) -> Iterator[R]:
        """`parallel_map`, reported as the progress of `stage` if one is named."""
        advance = partial(self.progress, stage) if stage else lambda done: self.check()
        return parallel_map(work, items, self.cores, advance)

    def in_parts(self, count: int) -> list[Runtime]:
        """A runtime for each of some jobs in a row, whose progress together runs from 0 to 1 once."""

        def report(part: int, stage: str, done: float) -> None:
            self.progress(stage, (part + done) / count)

        return [Runtime(self.threads, partial(report, part), self.cancel) for part in range(count)]

    def check(self) -> None:
        """Raise `Cancelled` if the caller has asked for that."""
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("cancelled")

    def _report(self, progress: Progress, stage: str, done: float) -> None:
        progress(stage, done)
        self.check()


QUIET = Runtime()  # every core, and no reports


def usable_cores() -> int:
    """How many cores this process may run on."""
    return os.process_cpu_count() or 1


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
        self._lock, self._users, self._held = threading.Lock(), 0, ExitStack()

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        """OpenBLAS's setting is the whole process's, so it is restored only when the last caller leaves.

        Only the thread that set it may restore it, so a keeper thread does both. Each caller also sets its
        own limit, for libraries that have one for each thread, and in case it holds the setting itself.
        """
        from threadpoolctl import ThreadpoolController

        limit = partial(ThreadpoolController().limit, limits=1, user_api="blas")
        with self._lock:
            if not self._users:
                keeper = self._held.enter_context(ThreadPoolExecutor(1))
                held = keeper.submit(limit).result()
                self._held.callback(keeper.submit, held.__exit__, None, None, None)
            self._users += 1
        try:
            with limit():
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._held.close()


one_blas_thread = _Blas().one_thread
