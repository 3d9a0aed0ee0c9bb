"""Frame features: Kaldi's log mel filterbank, cepstra and energy, 25 ms every 10 ms."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import RATE, Floats

WINDOW = 400  # samples: 25 ms
HOP = 160  # samples: 10 ms
FFT_SIZE = 512
PRE_EMPHASIS = 0.97
LOWEST_HZ = 20.0
CEPSTRAL_BANDS = 40  # mel bands under the cepstra; the voice model takes 80
FULL_SCALE = 32768.0  # Kaldi reads 16-bit integers, which sets where its floor lies
FLOOR = float(np.finfo(np.float32).eps)
CHUNK = 128  # frames transformed at once, so that they stay in the processor's cache


def fbank(signal: Floats, bands: int = 80) -> Floats:
    """Log mel energies as Kaldi computes them with no dither: (samples,) -> (frames, bands)."""
    signal = signal.astype(np.float32, copy=False)
    frames = _frames(signal - PRE_EMPHASIS * np.roll(signal, 1))  # the window is zero on each first sample
    offsets = (1 - PRE_EMPHASIS) / WINDOW * np.einsum("tn->t", _frames(signal))[:, None]
    energies = np.empty((len(frames), bands), np.float32)
    padded = np.zeros((CHUNK, FFT_SIZE), np.float32)
    for first in range(0, len(frames), CHUNK):
        rows = slice(first, first + CHUNK)
        chunk = padded[: len(frames) - first]
        np.multiply(frames[rows] - offsets[rows], _povey_window(), out=chunk[:, :WINDOW])
        energies[rows] = np.square(np.abs(rfft(chunk))) @ _mel_filters(bands)
    return np.log(np.maximum(energies, FLOOR))


def mfcc(signal: Floats, count: int) -> Floats:
    """Cepstral coefficients 1 to `count`, so without the level: (samples,) -> (frames, count)."""
    return cepstra(fbank(signal, CEPSTRAL_BANDS))[:, :count]


def cepstra(bands: Floats) -> Floats:
    """Every cepstral coefficient but the level: (frames, bands) -> (frames, bands - 1)."""
    return bands @ _cosines(bands.shape[1])


def log_energy(audio: Floats) -> Floats:
    """The natural log of each channel's RMS level: (channels, samples) -> (frames, channels)."""
    frames = _frames(audio)
    return 0.5 * np.log(np.einsum("ctn,ctn->tc", frames, frames) / WINDOW + FULL_SCALE**-2 / 12)


def _frames(audio: Floats) -> Floats:
    """A view of every whole window: (..., samples) -> (..., frames, WINDOW)."""
    if audio.shape[-1] < WINDOW:
        return np.empty((*audio.shape[:-1], 0, WINDOW), audio.dtype)
    return sliding_window_view(audio, WINDOW, axis=-1)[..., ::HOP, :]


@cache
def _povey_window() -> Floats:
    return (FULL_SCALE * np.hanning(WINDOW) ** 0.85).astype(np.float32)


@cache
def _mel_filters(bands: int) -> Floats:
    """Triangles evenly spaced in mel: (bins, bands)."""
    mel = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)
    edges, spacing = np.linspace(np.log1p(LOWEST_HZ / 700), mel[-1], bands + 2, retstep=True)
    return np.maximum(1 - np.abs(mel[:, None] - edges[1:-1]) / spacing, 0).astype(np.float32)


@cache
def _cosines(bands: int) -> Floats:
    """The orthonormal DCT-II without its constant: (bands, bands - 1)."""
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(1, bands))
    return (np.sqrt(2 / bands) * np.cos(angles)).astype(np.float32)
