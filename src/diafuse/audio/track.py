"""One channel of audio at 16 kHz, kept in tiles of 16-bit samples in memory or in a scratch file."""

import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from io import BufferedRandom

import numpy as np

from diafuse.dsp.units import RATE, Floats, Ints
from diafuse.errors import InputError
from diafuse.runtime import parallel_map

TILE_SECONDS = 4  # whole, so that a tile starts on a sample at every rate
TILE = TILE_SECONDS * RATE
POWER_FRAME = 512  # samples for each value of `Track.power`; divides TILE
COMB = 6  # samples; x[n] - x[n - 6] passes speech and all but stops DC, hum and rumble
MEMORY_BYTES = 128 << 20  # audio beyond this goes to disk
FULL_SCALE = 32768


def combed_energy(frames: Floats) -> Floats:
    """The energy of each frame in the band of speech: (..., samples) -> (...)."""
    combed = frames[..., COMB:] - frames[..., :-COMB]
    return np.einsum("...n,...n->...", combed, combed)


def comb_gain(hz: float) -> float:
    """The factor by which `Track.power` counts the power at a frequency."""
    return float(2 * np.sin(np.pi * COMB * hz / RATE)) ** 2


class Scratch:
    """Where a recording's tiles live. Its file has no name, so not even a kill leaves it behind.

    Whatever is decoded into it takes its `rate`. If `exact`, tiles are float32, which holds 24 bits whole.
    """

    def __init__(self, rate: int = RATE, exact: bool = False) -> None:
        self.rate, self.exact, self.tile = rate, exact, TILE_SECONDS * rate
        self._type = np.dtype(np.float32 if exact else np.int16)
        self._lock = threading.Lock()
        self._held: list[Floats | Ints] = []
        self._file: BufferedRandom | None = None
        self._room = MEMORY_BYTES // (self._type.itemsize * self.tile)
        self._count = 0
        self._closed = False

    def put(self, tile: Floats | Ints) -> int:
        """Keep a tile, and return its number."""
        with self._lock:
            self.check_open()
            if self._count < self._room:
                self._held.append(tile)
            else:
                try:
                    self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                    self._file.seek(tile.nbytes * (self._count - self._room))
                    self._file.write(tile.data)
                    self._file.flush()
                except OSError as error:
                    raise scratch_error(error) from None
            self._count += 1
            return self._count - 1

    def get(self, number: int, start: int, stop: int) -> Floats | Ints:
        """Part of a tile."""
        with self._lock:
            self.check_open()
            if self._file is None or number < self._room:
                return self._held[number][start:stop]
            part = np.empty(stop - start, self._type)
            self._file.seek(part.itemsize * (self.tile * (number - self._room) + start))
            self._file.readinto(part.data)
            return part

    def check_open(self) -> None:
        if self._closed:
            raise ValueError("the recording is closed")

    def close(self) -> None:
        """Free everything. Threads that are still decoding stop at their next tile."""
        with self._lock, suppress(OSError):  # a full disk fails once more, on the buffer
            self._closed, self._held = True, []
            if self._file:
                self._file.close()


def scratch_error(error: OSError) -> InputError:
    folder = tempfile.tempdir or "the temporary folder"
    return InputError(f"{folder}: cannot keep decoded audio: {error.strerror}; set TMPDIR to a larger disk")


class Track:
    """One channel. Each tile has its own scale, so 16 bits serve at any level; silent tiles take no room."""

    def __init__(self, scratch: Scratch, samples: int = 0) -> None:
        self.scratch = scratch
        self.samples = samples
        self._tiles: dict[int, tuple[int, float, Floats]] = {}

    def put(self, index: int, audio: Floats | Ints) -> None:
        """Store a tile from its samples: 16-bit integers, or floats with 1 for full scale."""
        tile: Floats | Ints
        if self.scratch.exact:
            tile, scale = np.array(audio, np.float32), 1 / FULL_SCALE if audio.dtype == np.int16 else 1
        elif audio.dtype == np.int16:
            tile, scale = np.array(audio, np.int16), 1 / FULL_SCALE
        else:
            peak = max(float(audio.max()), -float(audio.min()))
            if peak < 1e-12:  # far below any converter's last bit; its square would underflow
                return
            scale = peak / (FULL_SCALE - 1)
            tile = np.rint(audio * (1 / scale)).astype(np.int16)
        measured = tile if self.scratch.rate == RATE else tile[:0]  # `power` is for 16 kHz alone
        frames = measured.astype(np.float32).reshape(-1, POWER_FRAME)
        power = combed_energy(frames) * np.float32(scale**2 / POWER_FRAME)
        if power.any() or tile.any():
            self._tiles[index] = self.scratch.put(tile), scale, power

    def read(self, start: int, stop: int, gain: float = 1.0, out: Floats | None = None) -> Floats:
        """Samples as float32, with zeros outside the track: -> (stop - start,)."""
        out = np.empty(stop - start, np.float32) if out is None else out
        done, size = 0, self.scratch.tile
        for index in range(max(start, 0) // size, -(-min(stop, self.samples) // size)):
            if index in self._tiles:
                number, scale, _ = self._tiles[index]
                origin = index * size
                first, last = max(start, origin), min(stop, origin + size, self.samples)
                if first < last:
                    part = self.scratch.get(number, first - origin, last - origin)
                    out[done : first - start] = 0
                    done = last - start
                    np.multiply(part, np.float32(scale * gain), out=out[first - start : done])
        out[done:] = 0
        return out

    @cached_property
    def power(self) -> Floats:
        """The power of each whole frame in the band of speech; exactly 0 in digital silence: (frames,)."""
        power = np.zeros((self.samples // TILE + 1, TILE // POWER_FRAME), np.float32)
        for index, (_, _, tile_power) in self._tiles.items():
            power[index] = tile_power
        return power.ravel()[: self.samples // POWER_FRAME]

    def filled(self, render: Callable[[int], Floats | Ints], tiles: Iterable[int], threads: int) -> Track:
        """Store `render(index)` for each of those tiles."""
        for _ in parallel_map(lambda index: self.put(index, render(index)), tiles, threads):
            pass
        return self
