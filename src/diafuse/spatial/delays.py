"""Time delays between microphones by GCC-PHAT (Knapp and Carter 1976), to a fraction of a sample."""

import numpy as np
from scipy import fft

from diafuse.units import Complexes, Floats

MAX_LAG = 480  # samples: 30 ms, or 10 m of air
OVERSAMPLING = 2  # lags for each sample; a parabola through them then errs by under 0.02 samples
NO_PEAK = 1e-4  # the height given where the correlation has no positive peak, as in digital silence


def gcc_phat(audio: Floats, reference: int, max_lag: int = MAX_LAG, count: int = 1) -> tuple[Floats, Floats]:
    """The `count` likeliest delays of each channel behind the reference channel, and their peaks' heights.

    (..., channels, samples) -> two of (..., channels, count), tallest first. Delays are in samples, and
    positive where the channel hears the sound later. A height of 1 means an exact copy.
    """
    spectra = phases(audio, max_lag)
    return peaks(correlate(spectra * spectra[..., [reference], :].conj(), max_lag), count)


def phases(audio: Floats, max_lag: int = MAX_LAG) -> Complexes:
    """The phase transform, X / |X| of the Hamming-windowed audio: (..., samples) -> (..., bins)."""
    samples = audio.shape[-1]
    size = 2 * fft.next_fast_len(max(samples, 2 * max_lag + 2) // 2 + 1, real=True)
    spectra = fft.rfft(audio * np.hamming(samples).astype(np.float32), size)
    spectra *= 1 / (np.abs(spectra) + np.finfo(np.float32).tiny)
    return spectra


def correlate(cross: Complexes, max_lag: int = MAX_LAG) -> Floats:
    """The correlation that a cross-spectrum stands for, from -max_lag to max_lag: (..., bins) -> (..., lags).

    There are OVERSAMPLING lags for each sample, and one more at each end.
    """
    reach = OVERSAMPLING * max_lag + 1
    circular = fft.irfft(cross, OVERSAMPLING * 2 * (cross.shape[-1] - 1))
    return OVERSAMPLING * np.concatenate([circular[..., -reach:], circular[..., : reach + 1]], axis=-1)


def peaks(correlation: Floats, count: int = 1) -> tuple[Floats, Floats]:
    """The delays and heights of the tallest local maxima of `correlate`: (..., lags) -> two of (..., count).

    Each is refined by a parabola. If there are too few, the tallest is repeated.
    """
    before, here, after = correlation[..., :-2], correlation[..., 1:-1], correlation[..., 2:]
    tops = here * ((here > before) & (here >= after))
    lags = np.empty((*tops.shape[:-1], count), np.intp)
    for rank in range(count):
        best = tops.argmax(axis=-1, keepdims=True)
        found = np.take_along_axis(tops, best, -1) > NO_PEAK
        np.put_along_axis(tops, best, 0, -1)
        lags[..., rank, None] = np.where(found, best, lags[..., :1] if rank else tops.shape[-1] // 2)
    left, top, right = (np.take_along_axis(side, lags, -1) for side in (before, here, after))
    is_peak = (top > left) & (top >= right)
    shift = np.divide(right - left, 2 * (2 * top - left - right), out=np.zeros_like(top), where=is_peak)
    heights = np.clip(top + shift * (right - left) / 4, NO_PEAK, 1)
    return (lags - tops.shape[-1] // 2 + shift) / OVERSAMPLING, heights
