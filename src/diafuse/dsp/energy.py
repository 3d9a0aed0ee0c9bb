"""The energy of frames, and telling sound from background by it alone."""

import numpy as np

from diafuse.dsp.units import Bools, Floats

DYNAMIC_RANGE = 10**-2.5  # 25 dB; anything further under the loud frames is bleed or breath


def frame_energy(audio: Floats, size: int) -> Floats:
    """The sum of squares over each whole frame: (..., samples) -> (..., samples // size)."""
    count = audio.shape[-1] // size
    frames = audio[..., : count * size].reshape(*audio.shape[:-1], count, size)
    return np.einsum("...n,...n->...", frames, frames)


def fading_past(energy: Floats, memory: float, delay: int = 1, gain: float = 1.0) -> Floats:
    """`gain` times the exponential mean of the frames from `delay` earlier back: (bins, frames) both."""
    past = np.pad(energy[:, :-delay] * np.float32(gain * (1 - memory)), ((0, 0), (delay, 0)))
    for lag in (1, 2, 4, 8):  # doubles the reach each time
        past[:, lag:] += np.float32(memory**lag) * past[:, :-lag]
    return past


def sounding(energy: Floats) -> Bools:
    """Which frames are well above the floor and not far below the loudest, at any gain: (frames,) both."""
    if not energy.any():
        return energy > 0
    floor, loud = np.percentile(energy, 5), np.percentile(energy[energy > 0], 98)
    return energy > max(2 * floor, np.sqrt(floor * loud) / 2, loud * DYNAMIC_RANGE)
