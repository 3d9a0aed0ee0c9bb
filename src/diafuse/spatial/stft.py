"""The short-time spectrum that the place stream and the direction models share."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from diafuse.units import FRAME, RATE, Complexes, Floats

WINDOW = 2 * FRAME  # samples (67.5 ms): long enough to hold the early reflections that mark a place
FOLDS = 3  # a window is folded onto itself this often, which leaves every third bin at a third of the cost
SIZE = WINDOW // FOLDS
BINS = slice(round(150 * SIZE / RATE), round(7000 * SIZE / RATE))  # 150 Hz to 7 kHz
BIN_COUNT = BINS.stop - BINS.start
CHUNK = 64  # frames transformed at once, so that they stay in the processor's cache

MEMORY = 0.55  # of the running mean energy, from one frame to the next: a time constant of 56 ms
LEAD_FRAMES = 8  # to hear before the frames of interest, so that their first onsets have a past
NOISE_PERCENTILE = 20
SILENCE = 1e-9  # energy of a bin; keeps digital silence finite


def stft(audio: Floats) -> Complexes:
    """(channels, samples) -> (bins, channels, frames); frame t is centred on sample (t + 1/2) FRAME."""
    channels, frames = len(audio), audio.shape[1] // FRAME
    windows = sliding_window_view(np.pad(audio, ((0, 0), (FRAME // 2, WINDOW))), WINDOW, axis=1)
    windows = windows[:, ::FRAME][:, :frames].reshape(channels, frames, FOLDS, SIZE)
    spectrum = np.empty((BIN_COUNT, channels, frames), np.complex64)
    for first in range(0, frames, CHUNK):
        folded = np.einsum("ctfn,fn->ctn", windows[:, first : first + CHUNK], _taper())
        spectrum[..., first : first + CHUNK] = fft.rfft(folded)[..., BINS].transpose(2, 0, 1)
    return spectrum


def energy_of(spectrum: Complexes) -> Floats:
    """Energy summed over channels: (bins, channels, frames) -> (bins, frames)."""
    parts = spectrum.view(np.float32)
    squares = np.einsum("fct,fct->ft", parts, parts)
    return squares[:, 0::2] + squares[:, 1::2] + np.float32(SILENCE)


def salience(energy: Floats) -> tuple[Floats, Floats]:
    """How much each bin says about place, two ways, each (bins, frames) from 0 to 1.

    *Onset* is log(e / (p + 2 n)), for energy e, the running mean p of earlier frames and the noise floor
    n: high where direct sound has arrived and its reverberation has not. *Loudness* grows with log(e / n).
    """
    rank = energy.shape[1] * NOISE_PERCENTILE // 100
    noise = np.partition(energy, rank, axis=1)[:, rank, None]
    past = np.pad(energy[:, :-1] * np.float32(1 - MEMORY), ((0, 0), (1, 0)))
    for lag in (1, 2, 4, 8):  # doubles the reach of the exponential mean each time
        past[:, lag:] += np.float32(MEMORY**lag) * past[:, :-lag]
    onset = np.log(energy / (past + 2 * noise))
    loudness = np.log(energy / noise) / 3 - 0.3
    return onset.clip(0, 1), loudness.clip(0, 1)


@cache
def _taper() -> Floats:
    return np.hanning(WINDOW).astype(np.float32).reshape(FOLDS, SIZE)
