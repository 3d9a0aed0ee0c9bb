"""Finding the same sounds in two recordings, to within a talker's acoustic delay."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from diafuse.audio.track import POWER_FRAME, Track
from diafuse.dsp.delays import phase_transform
from diafuse.dsp.excerpts import spread
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import RATE, Floats, Ints
from diafuse.runtime import parallel_map

WINDOW = 1 << 14  # samples compared at a time: a second
WINDOWS = 96  # over a short recording
WINDOW_EVERY = 10 * RATE  # over a long one
CHUNK = 20 * RATE // POWER_FRAME  # frames of loudness that single out a moment in hours of talk
CHUNKS = 24
BAND_HZ = (150, 3800)  # what a telephone and a studio microphone have in common
CLEAR_PEAK = 7.5  # standard deviations; unrelated sound reaches about 5


@dataclass(frozen=True)
class MatchedWindows:
    """Windows of one track found in another: the sample at `at` lies at `at + lag` there."""

    at: Ints  # (matches,), the windows' centres, ascending
    lag: Ints
    tried: int  # windows in which both tracks have sound


def find_matches(track: Track, other: Track, threads: int) -> MatchedWindows:
    """Match loudness to find rough lags anywhere, then waveforms by GCC-PHAT all along the track."""
    ours, theirs = loudness(track), loudness(other)
    anchors = np.array(list(_anchors(track, other, ours, theirs)), int).reshape(-1, 2)
    if not len(anchors):
        return MatchedWindows(anchors[:, 0], anchors[:, 1], 0)
    first = max(-anchors[0, 1], 0)
    last = min(track.samples, other.samples - anchors[-1, 1])
    first, last = min(first, anchors[0, 0] - WINDOW), max(last, anchors[-1, 0] + WINDOW)

    def look(cell: tuple[int, int]) -> tuple[int, int | None, bool]:
        after = int(np.searchsorted(anchors[:, 0], cell[0]))
        near = anchors[max(after - 1, 0) : after + 1]
        lags = near[np.argsort(np.abs(near[:, 0] - cell[0])), 1].tolist()
        at = liveliest(ours, theirs, *cell, lags[0])
        for lag in lags if abs(lags[0] - lags[-1]) > WINDOW // 4 else lags[:1]:
            if (found := _confirm(track, other, at, lag)) is not None:
                return at, found, True
        return at, None, _sounds(ours, at) and _sounds(theirs, at + lags[0])

    count = max(WINDOWS, (last - first) // WINDOW_EVERY)
    looked = list(parallel_map(look, cells(int(first), int(last), int(count)), threads))
    at, lag = np.array([(at, lag) for at, lag, _ in looked if lag is not None], int).reshape(-1, 2).T
    return MatchedWindows(at, lag, sum(sounds for *_, sounds in looked))


def loudness(track: Track) -> Floats:
    """Log power above the channel's floor, whatever its gain: (frames,)."""
    power = track.power.astype(float)
    floor = max(np.percentile(power, 10), np.percentile(power[power > 0], 99) * 1e-5)
    return np.log1p(power / floor)


def cells(start: int, stop: int, most: int) -> list[tuple[int, int]]:
    """A span in equal parts, each long enough for a window."""
    edges = np.linspace(start, stop, min(most, max((stop - start) // WINDOW, 1)) + 1).astype(int).tolist()
    return list(pairwise(edges))


def liveliest(ours: Floats, theirs: Floats, start: int, stop: int, lag: int, window: int = WINDOW) -> int:
    """The centre of the window in a span where both `loudness` curves rise and fall most."""
    frames, width = np.arange(start // POWER_FRAME, stop // POWER_FRAME), window // POWER_FRAME
    if len(frames) <= width:
        return (start + stop) // 2
    both = ours.take(frames, mode="clip") * theirs.take(frames + round(lag / POWER_FRAME), mode="clip")
    change = np.convolve(np.abs(np.diff(both)), np.ones(width), "valid")
    return int(frames[change.argmax()]) * POWER_FRAME + window // 2


def correlate(track: Track, other: Track, at: int, lag: int, window: int = WINDOW) -> Floats:
    """The size of the GCC-PHAT of a window, in standard deviations, at `lag` ± window / 2: (window + 1,)."""
    size = 2 * window
    ours = np.diff(track.read(at - window // 2 - 1, at + window // 2)) * _taper(window)
    theirs = np.diff(other.read(at + lag - window - 1, at + lag + window)) * _taper(size)
    band = slice(*(hz * size // RATE for hz in BAND_HZ))
    spectrum = np.zeros(window + 1, np.complex64)
    spectrum[band] = phase_transform(rfft(theirs)[band] * rfft(ours, size)[band].conj())
    correlation = np.abs(np.fft.irfft(spectrum))
    return correlation[: window + 1] / (np.sqrt(np.mean(correlation**2)) + 1e-30)


def _confirm(track: Track, other: Track, at: int, lag: int, window: int = WINDOW) -> int | None:
    """The exact lag near a guess, if the waveforms match there."""
    if not 0 <= at + lag < other.samples:
        return None
    correlation = correlate(track, other, at, lag, window)
    peak = int(correlation.argmax())
    return lag + peak - window // 2 if correlation[peak] > CLEAR_PEAK else None


def _anchors(track: Track, other: Track, ours: Floats, theirs: Floats) -> Iterator[tuple[int, int]]:
    """A sample and its lag for each of some chunks. A paused recorder gives them different lags."""
    onsets = _onsets(ours)
    size = 1 << (len(ours) + len(theirs)).bit_length()
    spectrum = rfft(_onsets(theirs), size)

    def likeliest(first: int, last: int) -> Iterator[int]:
        scores = np.fft.irfft(spectrum * rfft(onsets[first:last], size).conj())
        for _ in range(2):
            peak = int(scores.argmax())
            yield ((peak if peak < len(theirs) else peak - size) - first) * POWER_FRAME
            scores[max(peak - 16, 0) : peak + 16] = 0

    def guesses(first: int) -> Iterator[int]:
        yield from dict.fromkeys([latest, overall, 0])
        yield from likeliest(first, first + CHUNK)

    latest = overall = next(likeliest(0, len(ours)))
    count = min(CHUNKS, 2 * len(ours) // CHUNK + 1)
    for first in spread(len(ours), count, CHUNK).tolist():
        for guess in guesses(first):
            stop = min((first + CHUNK) * POWER_FRAME, track.samples)
            at = liveliest(ours, theirs, first * POWER_FRAME, stop, guess, 2 * WINDOW)
            if (lag := _confirm(track, other, at, guess, 2 * WINDOW)) is not None:
                latest = lag
                yield at, lag
                break


def _sounds(level: Floats, at: int) -> bool:
    """Whether a window rises 10 dB above the floor of its `loudness`."""
    first = max((at - WINDOW // 2) // POWER_FRAME, 0)
    return bool(level[first : first + WINDOW // POWER_FRAME].max(initial=0) > np.log1p(10))


def _onsets(level: Floats) -> Floats:
    return np.clip(level - np.concatenate([level[:2], level[:-2]]), -2, 2).astype(np.float32)


@cache
def _taper(size: int) -> Floats:
    """Flat, but for the first and last 16 ms."""
    edge = np.minimum(np.arange(size), np.arange(size)[::-1])
    return (np.sin(np.pi / 2 * np.minimum(edge / 256, 1)) ** 2).astype(np.float32)
