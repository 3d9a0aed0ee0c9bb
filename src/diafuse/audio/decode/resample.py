"""From samples of any rate and type, arriving in order, to tracks at their scratch's rate."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import soxr
from numpy.typing import NDArray

from diafuse.audio.track import TILE_SECONDS, Scratch, Track
from diafuse.errors import InputError

MARGIN_SECONDS = 0.05  # longer than the resampler's filter at the lowest rate
LOUDEST = 1e12  # float audio may be on any integer scale, but beyond this its power overflows

type Samples = NDArray[np.number]  # (channels, samples)
type Job = Callable[[], None]


class Resampler:
    """Cuts a stream into tiles with margins, so that each is a job of its own for any thread."""

    def __init__(self, label: str, channels: int, rate: int, scratch: Scratch) -> None:
        self.label, self.rate, self._target, self._tile = label, rate, scratch.rate, scratch.tile
        self.tracks = [Track(scratch) for _ in range(channels)]
        self.received = 0  # samples at `rate`
        step = rate // math.gcd(rate, self._target)  # samples between the instants that both rates share
        self._margin = 0 if rate == self._target else step * math.ceil(MARGIN_SECONDS * rate / step)
        self._waiting: list[tuple[int, Samples]] = []
        self._index = 0

    def push(self, samples: Samples) -> Iterator[Job]:
        """Take more samples, and yield a job for each tile that they complete."""
        self._waiting.append((self.received, samples))
        self.received += samples.shape[1]
        while (self._index + 1) * TILE_SECONDS * self.rate + self._margin <= self.received:
            yield self._next_tile()

    def flush(self) -> Iterator[Job]:
        """Yield the last jobs."""
        for track in self.tracks:
            track.samples = round(self.received * self._target / self.rate)
        while self._index * self._tile < self.tracks[0].samples:
            yield self._next_tile()

    def _next_tile(self) -> Job:
        job = partial(self._store, self._index, self._waiting)
        self._index += 1
        needed = self._index * TILE_SECONDS * self.rate - self._margin
        self._waiting = [(at, part) for at, part in self._waiting if at + part.shape[1] > needed]
        return job

    def _store(self, index: int, parts: list[tuple[int, Samples]]) -> None:
        length = TILE_SECONDS * self.rate + 2 * self._margin
        first = index * TILE_SECONDS * self.rate - self._margin
        skip = self._margin * self._target // self.rate
        cut = [part[:, max(first - at, 0) : max(first + length - at, 0)] for at, part in parts]
        before = max(-first, 0)
        after = length - before - sum(part.shape[1] for part in cut)
        for channel, track in enumerate(self.tracks):
            audio = np.concatenate([part[channel] for part in cut])
            if audio.dtype != np.int16 or self.rate != self._target:
                audio = self._to_float(audio)
            if before or after:
                audio = np.pad(audio, (before, after), "edge")  # zeros would turn a DC offset into a click
            if self.rate != self._target:
                audio = soxr.resample(audio, self.rate, self._target)[skip : skip + self._tile]
            track.put(index, audio)

    def _to_float(self, audio: Samples) -> NDArray[np.float32]:
        if audio.dtype.kind == "f":
            if not -LOUDEST < float(audio.min()) <= float(audio.max()) < LOUDEST:
                raise InputError(f"{self.label}: has NaN or infinite samples")
            return audio.astype(np.float32, copy=False)
        half = 2.0 ** (8 * audio.itemsize - 1)
        scaled = np.multiply(audio, 1 / half, dtype=np.float32)
        return scaled - 1 if audio.dtype.kind == "u" else scaled
