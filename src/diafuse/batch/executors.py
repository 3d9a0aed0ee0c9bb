"""The two places where a batch can run, behind `concurrent.futures.Executor`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from diafuse.errors import DiafuseError, needs_extra

CONNECT_SECONDS = 10  # for a Dask scheduler to answer


class LocalExecutor(Executor):
    """Long-lived worker processes, where one that dies fails only its own task and is replaced.

    A `ProcessPoolExecutor` fails every task when any worker dies, so each worker here is a pool of one,
    looked after by a thread. Shutting down stops the workers at once, as does the death of this process.
    """

    def __init__(self, workers: int) -> None:
        self._minders = ThreadPoolExecutor(workers)
        self._pools: dict[int, ProcessPoolExecutor] = {}  # by minder thread
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)

    def submit[R](self, work: Callable[..., R], /, *args: Any, **kwargs: Any) -> Future[R]:
        return self._minders.submit(self._run, work, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._minders.shutdown(wait=False, cancel_futures=True)
        self._held_end.close()
        self._minders.shutdown()
        for pool in self._pools.values():
            pool.shutdown()
        self._lifeline.close()

    def _run[R](self, work: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
        minder = threading.get_ident()
        if minder not in self._pools:
            spawn = multiprocessing.get_context("spawn")
            self._pools[minder] = ProcessPoolExecutor(1, spawn, _hold_on, (self._lifeline,))
            # The worker inherits the mask, so even its start ignores Ctrl-C.
            if hasattr(signal, "pthread_sigmask"):
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return self._pools[minder].submit(work, *args, **kwargs).result()
        except BrokenProcessPool:
            self._pools.pop(minder).shutdown()
            raise DiafuseError("its worker process died, perhaps for lack of memory") from None


def _hold_on(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end this worker as soon as the parent lets go."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """A running Dask cluster, whose scheduler hands a lost worker's tasks to the others."""
    with needs_extra("dask"):
        from distributed import Client
        from distributed.comm import get_address_host_port
    try:
        get_address_host_port(address)  # a client made with a malformed address hangs when it is collected
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DiafuseError(f"{address}: no Dask scheduler there: {error}") from None
    with client:  # closing it withdraws the tasks that are left
        yield client.get_executor(pure=False)
