"""Cutting, shifting and stretching tracks onto another clock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.audio.track import TILE, Track
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import Complexes, Floats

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
    by_tile = defaultdict(list)
    for piece in pieces:
        if (low := max(piece.start, start)) < (high := min(piece.stop, stop)):
            for index in range((low - start) // TILE, (high - start - 1) // TILE + 1):
                by_tile[index].append(piece)

    def render(index: int) -> Floats:
        origin, tile = start + index * TILE, np.zeros(TILE, np.float32)
        for piece in by_tile[index]:
            low, high = max(piece.start, origin), min(piece.stop, origin + TILE)
            position = piece.position + piece.rate * (low - piece.start)
            tile[low - origin : high - origin] = interpolate(piece.track, position, piece.rate, high - low)
        return tile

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
