"""Time delays between microphones by GCC-PHAT (Knapp and Carter 1976), to a fraction of a sample."""

import numpy as np

from diafuse.dsp.fourier import fast_size, rfft
from diafuse.dsp.units import Complexes, Floats, Ints

MAX_LAG = 480  # samples: 30 ms, or 10 m of air
OVERSAMPLING = 2  # lags for each sample; a parabola through them then errs by under 0.02 samples
SIDE_LOBE = 3  # samples; a lesser peak this near a greater one is its ripple, not another sound
NO_PEAK = 1e-4  # the height given where the correlation has no positive peak, as in digital silence


def gcc_phat(audio: Floats, reference: int, max_lag: int = MAX_LAG, count: int = 1) -> tuple[Floats, Floats]:
    """The `count` likeliest delays of each channel behind the reference channel, and their peaks' heights.

    (..., channels, samples) -> two of (..., channels, count), tallest first. Delays are in samples, and
    positive where the channel hears the sound later. A height of 1 means an exact copy.
    """
    spectra = phases(audio, max_lag)
    return peaks(correlate(spectra * spectra[..., [reference], :].conj(), max_lag), count)


def phases(audio: Floats, max_lag: int = MAX_LAG) -> Complexes:
    """The `phase_transform` of the Hamming-windowed audio: (..., samples) -> (..., bins)."""
    samples = audio.shape[-1]
    size = 2 * fast_size(max(samples, 2 * max_lag + 2) // 2 + 1)
    return phase_transform(rfft(audio * np.hamming(samples).astype(np.float32), size))


def phase_transform(spectra: Complexes) -> Complexes:
    """X / |X|, in place: every frequency counts alike, so a correlation's peaks are sharp."""
    spectra *= 1 / (np.abs(spectra) + np.finfo(np.float32).tiny)
    return spectra


def correlate(cross: Complexes, max_lag: int = MAX_LAG, oversampling: int = OVERSAMPLING) -> Floats:
    """The correlation that a cross-spectrum stands for, from -max_lag to max_lag: (..., bins) -> (..., lags).

    There are `oversampling` lags for each sample, and one more at each end.
    """
    reach = oversampling * max_lag + 1
    circular = np.fft.irfft(cross, oversampling * 2 * (cross.shape[-1] - 1))
    return oversampling * np.concatenate([circular[..., -reach:], circular[..., : reach + 1]], axis=-1)


def tallest(correlation: Floats, count: int, apart: int) -> Ints:
    """Where the tallest local maxima are, more than `apart` lags apart: (..., lags) -> (..., count).

    If there are too few, the tallest is repeated. If there are none, the middle stands in.
    """
    rows = correlation.reshape(-1, correlation.shape[-1])
    tops = np.zeros_like(rows)
    tops[:, 1:-1] = rows[:, 1:-1] * ((rows[:, 1:-1] > rows[:, :-2]) & (rows[:, 1:-1] >= rows[:, 2:]))
    row = np.arange(len(rows))
    lags = np.full((len(rows), count), rows.shape[1] // 2)
    for rank in range(count):
        best = tops.argmax(axis=1)
        lags[:, rank] = np.where(tops[row, best] > NO_PEAK, best, lags[:, 0])
        tops[row[:, None], (best[:, None] + np.arange(-apart, apart + 1)).clip(0, rows.shape[1] - 1)] = 0
    return lags.reshape(*correlation.shape[:-1], count)


def peaks(correlation: Floats, count: int = 1) -> tuple[Floats, Floats]:
    """The delays and heights of the tallest peaks of `correlate`, each refined by a parabola.

    (..., lags) -> two of (..., count).
    """
    lags = tallest(correlation, count, SIDE_LOBE * OVERSAMPLING)
    left, top, right = (np.take_along_axis(correlation, lags + side, -1) for side in (-1, 0, 1))
    is_peak = (top > left) & (top >= right)
    shift = np.divide(right - left, 2 * ((top - left) + (top - right)), out=np.zeros_like(top), where=is_peak)
    heights = np.clip(top + shift * (right - left) / 4, NO_PEAK, 1)
    return (lags - correlation.shape[-1] // 2 + shift) / OVERSAMPLING, heights
