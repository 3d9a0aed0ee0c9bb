"""Real Fourier transforms from NumPy alone, as importing SciPy's takes a third of the command's start."""

import numpy as np

from diafuse.dsp.units import Complexes, Floats


def rfft(signal: Floats, size: int | None = None) -> Complexes:
    """`np.fft.rfft` along the last axis. Unless told to scale, that works in doubles, six times slower."""
    size = size or signal.shape[-1]
    if size > signal.shape[-1]:  # its own padding would take the rows one at a time
        padded = np.zeros((*signal.shape[:-1], size), signal.dtype)
        padded[..., : signal.shape[-1]] = signal
        signal = padded
    spectrum = np.fft.rfft(signal, size, norm="forward")
    spectrum *= size
    return spectrum


def fast_size(samples: int) -> int:
    """The least length, from `samples` up, with no prime factor above 5."""
    odd = (3**threes * 5**fives for threes in range(13) for fives in range(9))
    return min(factor << ((samples - 1) // factor).bit_length() for factor in odd)
