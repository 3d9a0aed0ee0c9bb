"""Running a batch's jobs: in what order, and on how many threads each."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue

from diafuse.batch.executors import LocalExecutor, dask_executor
from diafuse.batch.job import Job
from diafuse.errors import DiafuseError
from diafuse.runtime import Runtime

CANCEL_SECONDS = 0.2  # between looks at the cancel event, which also lets Ctrl-C through on Windows

type Outcome = tuple[str, ...] | BaseException  # a meeting's warnings, or its error


def run_all(jobs: list[Job], scheduler: str | None, runtime: Runtime) -> dict[str, Outcome]:
    """Each meeting's outcome by name. The largest go first, so that no long one is left to the end."""
    jobs, cores = sorted(jobs, key=lambda job: -job.meeting.size), runtime.cores
    sizes = [job.meeting.size for job in jobs]
    shares = [runtime.threads or 1] * len(jobs) if scheduler else share_cores(sizes, cores)
    outcomes: dict[str, Outcome] = {}
    finished = SimpleQueue[Future[tuple[str, ...]]]()
    runtime.progress("meetings", 0.0)
    with dask_executor(scheduler) if scheduler else LocalExecutor(min(cores, len(jobs))) as executor:
        names = {executor.submit(Job.run, j, n): j.meeting.name for j, n in zip(jobs, shares, strict=True)}
        for future in names:
            future.add_done_callback(finished.put)
        while len(outcomes) < len(jobs):
            runtime.check()
            with suppress(Empty):
                future = finished.get(timeout=CANCEL_SECONDS)
                lost = DiafuseError("the scheduler gave it up") if future.cancelled() else None
                outcomes[names[future]] = lost or future.exception() or future.result()
                runtime.progress("meetings", len(outcomes) / len(jobs))
    return outcomes


def share_cores(sizes: Sequence[int], cores: int) -> list[int]:
    """Threads for each meeting in turn: its share of the work that is left.

    That is one while many remain, and more at the end, when other workers are running out of meetings.

    >>> share_cores([5, 5, 5, 5, 5], cores=2)
    [1, 1, 1, 2, 2]
    """
    shares, left = [], sum(sizes)
    for size in sizes:
        shares.append(min(math.floor(cores * size / max(left, 1)) + 1, cores))
        left -= size
    return shares
