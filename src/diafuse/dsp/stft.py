"""The short-time spectrum that the place stream and the direction models share."""

import numpy as np

from diafuse.dsp.energy import fading_past
from diafuse.dsp.short_time import analyse
from diafuse.dsp.units import FRAME, RATE, Complexes, Floats

WINDOW = 2 * FRAME  # samples (67.5 ms): long enough to hold the early reflections that mark a place
LOWEST_HZ, HIGHEST_HZ = 150, 7000
CHUNK = 160  # frames transformed at once; more leave the cache, and fewer keep other threads waiting

MEMORY = 0.55  # of the running mean energy, from one frame to the next: a time constant of 56 ms
LEAD_FRAMES = 8  # to analyse before the frames of interest, so that their first onsets have a past
NOISE_PERCENTILE = 20
SILENCE = 1e-9  # energy of a bin; keeps digital silence finite

_TAPER = np.hanning(WINDOW).astype(np.float32)


def stft(audio: Floats) -> Complexes:
    """(channels, samples) -> (bins, channels, frames); frame t is centred on sample (t + 1/2) FRAME.

    Each window is folded onto itself, which leaves every third bin at a third of the cost. Above four
    channels each bin says so much about place that every sixth is enough.
    """
    channels, frames = len(audio), audio.shape[1] // FRAME
    folds = 3 if channels <= 4 else 6
    size = WINDOW // folds
    low, high = round(LOWEST_HZ * size / RATE), round(HIGHEST_HZ * size / RATE)
    spectrum = np.empty((high - low, channels, frames), np.complex64)
    for first in range(0, frames, CHUNK):
        count, start = min(CHUNK, frames - first), first * FRAME - FRAME // 2
        chunk = audio[:, max(start, 0) : start + (count + 1) * FRAME]
        if missing := (count + 1) * FRAME - chunk.shape[1]:
            chunk = np.pad(chunk, ((0, 0), (max(-start, 0), missing - max(-start, 0))))
        spectrum[..., first : first + count] = analyse(chunk, _TAPER, folds=folds)[low:high]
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
    onset = np.log(energy / (fading_past(energy, MEMORY) + 2 * noise))
    loudness = np.log(energy / noise) / 3 - 0.3
    return onset.clip(0, 1), loudness.clip(0, 1)
