"""Cutting, shifting and stretching tracks onto another clock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.audio.track import FULL_SCALE, Track
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import Complexes, Floats, Ints

BLOCK = 512  # samples delayed by one fraction; 100 ppm of drift errs by 0.02 of a sample at its ends
REACH = 32  # samples on each side of the interpolating sinc; flat to 7.5 kHz
FRACTIONS = 256  # steps in a sample


@dataclass(frozen=True)
class Piece:
    """Samples `start` to `stop` of a new track, sample n being `track` at `position + rate * (n - start)`."""

    track: Track
    start: int
    stop: int
    position: float = 0.0
    rate: float = 1.0


def splice(pieces: Sequence[Piece], start: int, stop: int, threads: int) -> Track:
    """Samples `start` to `stop` of one piece or more; a later one covers an earlier."""
    first = pieces[0]
    if len(pieces) == 1 and first == Piece(first.track, start, stop) and stop - start == first.track.samples:
        return first.track
    by_tile, size = defaultdict(list), first.track.scratch.tile
    for piece in pieces:
        if (low := max(piece.start, start)) < (high := min(piece.stop, stop)):
            for index in range((low - start) // size, (high - start - 1) // size + 1):
                by_tile[index].append(piece)

    def render(index: int) -> Floats | Ints:
        origin, tile = start + index * size, np.zeros(size, np.float32)
        for piece in by_tile[index]:
            low, high = max(piece.start, origin), min(piece.stop, origin + size)
            position = piece.position + piece.rate * (low - piece.start)
            tile[low - origin : high - origin] = interpolate(piece.track, position, piece.rate, high - low)
        whole = (tile * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
        exact = tile.any() and np.array_equal(whole, tile * FULL_SCALE)
        return whole if exact else tile  # 16-bit samples that only moved are not scaled and rounded again

    return Track(first.track.scratch, stop - start).filled(render, by_tile, threads)


def interpolate(track: Track, position: float, rate: float, count: int) -> Floats:
    """The track at `position + rate * n` for n below `count`, with `rate` near 1: -> (count,).

    Overlap-save, each block through the windowed sinc for the fraction of a sample at its centre.
    """
    if abs(position - round(position)) + abs(rate - 1) * count < 1 / FRACTIONS:
        return track.read(round(position), round(position) + count)
    hop = BLOCK - 2 * REACH
    starts = np.arange(0, count, hop)
    exact = position + starts + (rate - 1) * (starts + hop / 2)
    whole, fraction = np.divmod(np.rint(exact * FRACTIONS).astype(np.int64), FRACTIONS)
    audio = track.read(int(whole[0]) - REACH, int(whole[-1]) - REACH + BLOCK)
    spectra = rfft(sliding_window_view(audio, BLOCK)[whole - whole[0]])
    return np.fft.irfft(spectra * _advances()[fraction])[:, REACH:-REACH].ravel()[:count]


@cache
def _advances() -> Complexes:
    """Frequency responses that advance a signal by each fraction of a sample: (FRACTIONS, bins)."""
    lag = np.fft.fftfreq(BLOCK, 1 / BLOCK) + np.arange(FRACTIONS)[:, None] / FRACTIONS
    window = np.cos(np.pi / 2 * np.minimum(np.abs(lag) / REACH, 1)) ** 2
    return rfft(np.sinc(lag) * window).astype(np.complex64)
