"""Audio that has arrived and waits to be diarized, and the thread that keeps it arriving."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from diafuse.audio.decode.resample import Samples
from diafuse.dsp.units import Floats

READ_AHEAD_SECONDS = 10.0  # of a source that is quicker than the clock, such as a file
LATE_SECONDS = 3.0  # behind the clock, at which the user is told
POLL_SECONDS = 0.05


class Backlog:
    """Blocks of any size in, and steps of one size out. One thread may put while another takes."""

    def __init__(self, rate: int, channels: int) -> None:
        self.rate, self.received, self.taken = rate, 0, 0  # samples
        self.stopping = False  # may be set by a signal handler
        self._channels, self._blocks = channels, deque[Samples]()

    def __len__(self) -> int:
        return self.received - self.taken

    def put(self, block: Samples) -> None:
        """(channels, samples), as int16 or float32."""
        if block.size:
            self._blocks.append(block)
            self.received += block.shape[1]

    def take(self, count: int) -> Floats:
        """The oldest samples: (channels, count)."""
        samples, done = np.empty((self._channels, count), np.float32), 0
        while done < count:
            block = self._blocks.popleft()
            part, rest = block[:, : count - done], block[:, count - done :]
            samples[:, done : done + part.shape[1]] = part / 32768 if part.dtype == np.int16 else part
            done += part.shape[1]
            if rest.size:
                self._blocks.appendleft(rest)
        self.taken += count
        return samples

    def fill(
        self, source: Iterable[Samples], receive: Callable[[Samples], None], warn: Callable[[str], None]
    ) -> Iterator[None]:
        """Hand a source's blocks to `receive` on another thread, and yield whenever more may have come.

        A source that keeps the clock's pace is never made to wait, however slow the caller is.
        """
        arrived, lock, ended = threading.Event(), threading.Lock(), threading.Event()
        errors: list[Exception] = []

        def read() -> None:
            began, late = None, False
            try:
                for block in source:
                    began = began or time.monotonic() - self.received / self.rate
                    with lock:
                        if ended.is_set():
                            return
                        receive(block)
                    arrived.set()
                    behind = min(len(self) / self.rate, time.monotonic() - began - self.taken / self.rate)
                    if not late and behind > LATE_SECONDS + block.shape[-1] / self.rate:
                        late = True
                        warn(
                            f"{behind:.0f} s behind, as the CPU is busy or the reader slow; no audio is lost"
                        )
                    late = late and behind > LATE_SECONDS / 2
                    while self._ahead(began) and not ended.wait(POLL_SECONDS):
                        pass
            except Exception as error:
                errors.append(error)
            finally:
                ended.set()
                arrived.set()

        threading.Thread(target=read, daemon=True).start()  # it may be stuck in a read at exit
        try:
            while not (ended.is_set() or self.stopping):
                arrived.wait(POLL_SECONDS)
                arrived.clear()
                yield
        finally:
            with lock:
                ended.set()
        yield
        if errors:
            raise errors[0]

    def _ahead(self, began: float) -> bool:
        early = self.received / self.rate - (time.monotonic() - began)
        return min(early, len(self) / self.rate) > READ_AHEAD_SECONDS
