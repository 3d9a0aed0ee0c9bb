"""The short-time Fourier transform with windows that overlap by half, and its inverse."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import Complexes, Floats, Ints


def analyse(audio: Floats, taper: Floats, frames: Ints | slice = slice(None), folds: int = 1) -> Complexes:
    """(channels, samples) -> (bins, channels, frames). Frame t starts t half-windows in.

    A window that is folded onto itself leaves one bin in `folds`, at that share of the cost.
    """
    windows = sliding_window_view(audio, len(taper), axis=1)[:, :: len(taper) // 2][:, frames]
    parts = windows.reshape(*windows.shape[:2], folds, -1)
    return rfft(np.einsum("ctfn,fn->ctn", parts, taper.reshape(folds, -1))).transpose(2, 0, 1)


def synthesise(spectrum: Complexes, taper: Floats, frames: Ints, count: int) -> Floats:
    """Overlap-add some of `count` frames, the rest being silent: (bins, frames) -> (samples,).

    This inverts `analyse` if the squares of the taper's halves add up to 1.
    """
    windows, hop = np.fft.irfft(spectrum.T) * taper, len(taper) // 2
    audio = np.zeros((count + 1, hop), np.float32)
    audio[frames] = windows[:, :hop]
    audio[frames + 1] += windows[:, hop:]
    return audio.ravel()
