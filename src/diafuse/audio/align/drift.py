"""How one recorder's clock runs against another's, to a fraction of a sample.

A peak of GCC-PHAT is the clocks' lag plus the acoustic delay of whoever is talking, so a line through the
peaks bends as the talk passes round the table. Here the line only starts the search. The drift is the one
under which the windows' whole cross-spectra add up most coherently: each talker then agrees with
themselves, and none need agree with another.
"""

from itertools import pairwise

import numpy as np

from diafuse.audio.align.clock import Clock
from diafuse.audio.align.match import (
    WINDOW,
    MatchedWindows,
    cells,
    correlate,
    find_matches,
    liveliest,
    loudness,
)
from diafuse.audio.splice import interpolate
from diafuse.audio.track import Track
from diafuse.dsp.delays import phase_transform
from diafuse.dsp.short_time import analyse
from diafuse.dsp.units import RATE, Complexes, Floats, Ints
from diafuse.runtime import parallel_map

FFT_SIZE = 1024
BINS = slice(8, 384)  # 125 Hz to 6 kHz
RADIANS = 2 * np.pi * np.arange(FFT_SIZE // 2 + 1)[BINS] / FFT_SIZE  # a sample, in each bin
MOST_DRIFT = 2e-3  # beyond NTSC pull-down, the worst in common use
JUMP = 0.03 * RATE  # samples; a smaller change of lag may be a talker five metres further off
ACOUSTIC = 240  # samples: five metres
STRETCH = 330 * RATE  # samples over which a crystal's rate is taken as constant
SLIPS = np.arange(-300, 301) / 2  # samples by which the first line may be off across a stretch
AS_GOOD = 0.95  # a simpler drift is preferred if it has this share of the best one's coherence
ENOUGH = 16  # windows, for a stretch to have a drift of its own
LEAST_MATCHED = 0.2  # of the windows; fewer are a jingle or a knock that two meetings share
ECHO = RATE // 4  # samples; the longest lag that is taken for an echo between files of one length
WANDER = 3e-6  # by which a crystal's rate may follow its temperature


def compare(track: Track, other: Track, threads: int) -> Clock | None:
    """The map from one track's samples to another's, or None if they have no sound in common."""
    if min(track.samples, other.samples) < 3 * WINDOW:
        return None
    one_length = abs(track.samples - other.samples) <= 2
    if one_length and _on_one_clock(track, other):
        return Clock.shifted(0)
    matches = find_matches(track, other, threads)
    if len(matches.at) < 3:
        return None
    slope = _rough_slope(matches)
    runs = _runs(matches, slope)
    if sum(len(at) for at, _ in runs) < max(3, LEAST_MATCHED * matches.tried):
        return None
    lines = _refine(track, other, runs, slope, threads)
    if len(lines) == 1 and np.ptp(lines[0].y - lines[0].x) < 0.01:
        lag = round(lines[0](0))
        return Clock.shifted(0 if abs(lag) < (ECHO if one_length else 0.002 * RATE) else lag)
    clock = lines[0]
    for after, ((earlier, _), (later, _)) in zip(lines[1:], pairwise(runs), strict=True):
        left, right = _find_loss(track, other, clock, after, int(earlier[-1]), int(later[0]))
        clock = clock.until(left, right, after)
    return clock


def _on_one_clock(track: Track, other: Track) -> bool:
    """The quick answer for the channels of one recorder, saved as a file each."""
    ours, theirs = loudness(track), loudness(other)
    at = np.array([liveliest(ours, theirs, *cell, 0) for cell in cells(0, track.samples, 24)])
    spectra = np.array([_cross_spectrum(track, other, centre, 0, 0) for centre in at.tolist()])
    for half in np.array_split(spectra, 2):
        if np.sum(np.abs(half.sum(axis=0)) ** 2) <= 1.5 * np.sum(np.abs(half) ** 2):
            return False
    coherence = _coherence(spectra, at, SLIPS / track.samples)
    return bool(coherence[len(SLIPS) // 2] > 0.8 * coherence.max())


def _rough_slope(matches: MatchedWindows) -> float:
    """Theil and Sen's median slope, among near neighbours so that few pairs straddle a loss."""
    at, lag = matches.at, matches.lag
    steps = range(1, min(17, len(at)))
    slopes = np.concatenate([(lag[k:] - lag[:-k]) / np.maximum(at[k:] - at[:-k], 1) for k in steps])
    slopes = slopes[np.abs(slopes) < MOST_DRIFT]
    return float(np.median(slopes)) if len(slopes) > 20 else 0.0


def _runs(matches: MatchedWindows, slope: float) -> list[tuple[Ints, float]]:
    """The matches between one loss and the next, each run with its lag at sample 0, in order of time.

    A lag that comes and goes while a commoner one holds is an echo or an accident, and is left out.
    """
    level = matches.lag - slope * matches.at
    order = np.argsort(level)
    groups = np.split(order, np.flatnonzero(np.diff(level[order]) > JUMP) + 1)
    runs: list[tuple[Ints, float]] = []
    for group in sorted(groups, key=len, reverse=True):
        at, lag = np.sort(matches.at[group]), float(np.median(level[group]))
        clear = np.ones(len(at), bool)
        for taken, its_lag in runs:
            lost = lag - its_lag
            clear &= (at + max(lost, 0) < taken[0]) | (at + min(lost, 0) > taken[-1])
        if clear.sum() >= max(3, 0.8 * len(at)) and not any(
            at[clear][0] < t[0] < at[clear][-1] for t, _ in runs
        ):
            runs.append((at[clear], lag))
    return sorted(runs, key=lambda run: run[0][0])


def _refine(
    track: Track, other: Track, runs: list[tuple[Ints, float]], slope: float, threads: int
) -> list[Clock]:
    """A map for each run, right to a fraction of a sample."""
    span = min(max(at[-1] - at[0] for at, _ in runs), STRETCH)
    slopes = SLIPS / max(span, 5 * RATE)

    def measure(item: tuple[Ints, float]) -> tuple[Complexes, Floats]:
        at, lag = item
        spectra = np.array([_cross_spectrum(track, other, n, lag + slope * n, slope) for n in at.tolist()])
        return spectra, _coherence(spectra, at, slopes)

    parts = [_stretches(at) for at, _ in runs]
    work = [(part, lag) for stretches, (_, lag) in zip(parts, runs, strict=True) for part in stretches]
    measured = list(parallel_map(measure, work, threads))
    total = np.sum([coherence for _, coherence in measured], axis=0)
    usual = _summit(slopes, total)
    if abs(slope + usual) * span < 0.3 or np.interp(-slope, slopes, total, 0, 0) > AS_GOOD * total.max():
        usual = -slope  # no drift that can be told from none

    lines, results, previous = [], iter(measured), None
    for stretches, (_, lag) in zip(parts, runs, strict=True):
        x, slip, steadied = [float(stretches[0][0])], [0.0], []
        for at in stretches:
            spectra, coherence = next(results)
            near = np.abs(slopes - usual) < WANDER
            best = coherence[near].max(initial=0)
            wanders = len(at) >= ENOUGH and np.interp(usual, slopes, coherence) < AS_GOOD * best
            rate = _summit(slopes[near], coherence[near]) if wanders else usual
            delays = slip[-1] + rate * (at - x[-1])
            steadied.append(spectra * np.exp(1j * np.outer(delays, RADIANS)))
            x, slip = [*x, float(at[-1])], [*slip, float(delays[-1])]
        level = -np.median(slip) if previous is None else _step(previous, steadied[0])
        previous = steadied[-1] * np.exp(1j * level * RADIANS)
        knots = np.array([x[0] - RATE, *x, x[-1] + RATE])
        slips = np.array([-usual * RATE, *slip, slip[-1] + usual * RATE])
        lines.append(Clock(knots, knots + lag + slope * knots + slips + level))
    return lines


def _step(before: Complexes, after: Complexes) -> float:
    """The samples by which talkers' delays differ across a loss, from (windows, bins) on each side.

    Every window is correlated with every other. The fourth power leaves the vote to pairs of one talker.
    """
    lags, votes = np.arange(-2 * FFT_SIZE, 2 * FFT_SIZE) / 4, np.zeros(4 * FFT_SIZE)
    for window in before[-48:]:
        cross = np.pad(after[:48] * window.conj(), ((0, 0), (BINS.start, 0)))
        votes += np.sum(np.maximum(np.fft.irfft(cross, len(lags)), 0) ** 4, axis=0)
    return _summit(lags, np.fft.fftshift(votes))


def _stretches(at: Ints) -> list[Ints]:
    return np.array_split(at, min(int((at[-1] - at[0]) // STRETCH) + 1, max(len(at) // 8, 1)))


def _cross_spectrum(track: Track, other: Track, at: int, lag: float, slope: float) -> Complexes:
    """The mean phase difference over a window, once a lag and its slope are taken out: (bins,)."""
    start = at - WINDOW // 2
    pair = [
        track.read(start, start + WINDOW),
        interpolate(other, start + lag - slope * WINDOW / 2, 1 + slope, WINDOW),
    ]
    differenced = np.diff(pair, prepend=np.array(pair)[:, :1])
    ours, theirs = analyse(differenced, np.hanning(FFT_SIZE).astype(np.float32))[BINS].swapaxes(0, 1)
    return phase_transform(theirs * ours.conj()).mean(axis=1)


def _coherence(spectra: Complexes, at: Ints, slopes: Floats) -> Floats:
    """The power of the windows' sum under each of some evenly spaced slopes: (windows, bins) -> (slopes,)."""
    phase = np.outer(at - at.mean(), RADIANS)
    turned = (spectra * np.exp(1j * slopes[0] * phase)).astype(np.complex64)
    step = np.exp(1j * (slopes[1] - slopes[0]) * phase).astype(np.complex64)
    sums = np.empty((len(slopes), len(RADIANS)), np.complex64)
    for row in sums:
        turned.sum(axis=0, out=row)
        turned *= step
    return np.sum(np.abs(sums) ** 2, axis=1, dtype=float)


def _summit(x: Floats, y: Floats) -> float:
    """Where a parabola through the highest point and its neighbours peaks."""
    top = int(y.argmax())
    if not 0 < top < len(y) - 1:
        return float(x[top])
    left, middle, right = y[top - 1 : top + 2]
    return float(x[top] + (x[1] - x[0]) * (left - right) / (2 * (left - 2 * middle + right)))


def _find_loss(
    track: Track, other: Track, before: Clock, after: Clock, first: int, last: int
) -> tuple[float, float]:
    """The samples of `track` at which one map stops holding and the next starts, between two matches."""
    if after(first) < before(first):  # the other recorder lost it
        left, right = _find_loss(
            other, track, before.inverse, after.inverse, round(before(first)), round(after(last))
        )
        return before.inverse(left), after.inverse(right)
    window = WINDOW // 4
    edges = np.linspace(first - WINDOW // 2, last + WINDOW // 2, min(max((last - first) // 1024, 16), 256))
    near = slice(window // 2 - ACOUSTIC, window // 2 + ACOUSTIC)
    votes = [
        correlate(track, other, at, round(before(at)) - at, window)[near].max()
        - correlate(track, other, at, round(after(at)) - at, window)[near].max()
        for at in edges.astype(int).tolist()
    ]
    at = round(edges[np.cumsum(votes).argmax()] + (edges[1] - edges[0]) / 2)
    return at - 1, at
