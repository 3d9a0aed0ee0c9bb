"""Music holds its notes, and speech does not."""

import numpy as np

from diafuse.dsp.short_time import analyse
from diafuse.dsp.units import RATE, Floats

WINDOW = 2048  # samples: 128 ms, which parts the harmonics of a low note
LAG = 2  # frames, so that their windows no longer overlap
BAND = slice(100 * WINDOW // RATE, 3000 * WINDOW // RATE)  # what a telephone line passes too
ENVELOPE_BINS = 33  # 260 Hz
QUIETEST = 1e-6  # magnitude of a bin; digital silence then gives exactly 0

_TAPER = np.hanning(WINDOW).astype(np.float32)


def persistence(signal: Floats) -> float:
    """The correlation of the spectrum's peaks with those 128 ms later. `signal` is a few seconds long."""
    spectrum = np.log1p(np.abs(analyse(signal[None], _TAPER)[BAND, 0]) / QUIETEST)
    sums = np.pad(spectrum, ((ENVELOPE_BINS // 2 + 1, ENVELOPE_BINS // 2), (0, 0)), "reflect").cumsum(axis=0)
    peaks = (spectrum - (sums[ENVELOPE_BINS:] - sums[:-ENVELOPE_BINS]) / ENVELOPE_BINS).clip(0)
    peaks -= peaks.mean(axis=0)
    before, after = peaks[:, :-LAG], peaks[:, LAG:]
    return float((before * after).sum() / (np.linalg.norm(before) * np.linalg.norm(after) + 1e-9))
