"""The energy of frames, and telling sound from background by it alone."""

import numpy as np

from diafuse.dsp.units import Bools, Floats

DYNAMIC_RANGE = 10**-2.5  # 25 dB; anything further under the loud frames is bleed or breath


def frame_energy(audio: Floats, size: int) -> Floats:
    """The sum of squares over each whole frame: (..., samples) -> (..., samples // size)."""
    count = audio.shape[-1] // size
    frames = audio[..., : count * size].reshape(*audio.shape[:-1], count, size)
    return np.einsum("...n,...n->...", frames, frames)


def sounding(energy: Floats) -> Bools:
    """Which frames are well above the floor and not far below the loudest, at any gain: (frames,) both."""
    if not energy.any():
        return energy > 0
    floor, loud = np.percentile(energy, 5), np.percentile(energy[energy > 0], 98)
    return energy > max(2 * floor, np.sqrt(floor * loud) / 2, loud * DYNAMIC_RANGE)
