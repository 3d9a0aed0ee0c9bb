"""Taking late reverberation out of one channel by spectral subtraction (Lebart, Boucher and Denbigh 2001)."""

import numpy as np

from diafuse.dsp.energy import fading_past
from diafuse.dsp.short_time import analyse, synthesise
from diafuse.dsp.units import Floats

HOP = 256  # samples: 16 ms
DELAY_HOPS = 3  # sound that comes later than this is reverberation
DECAY = 0.7  # of its power in a hop: 60 dB in 0.6 s
STRENGTH = 1.2  # times the power that was there before, which is taken to linger; halls need this much
LEAST_GAIN = 0.03  # in power; deeper holes would ring

_TAPER = np.sin(np.pi * (np.arange(2 * HOP, dtype=np.float32) + 0.5) / (2 * HOP))


def suppress(signal: Floats) -> Floats:
    """Scale each bin by sqrt(1 - r / p), for its power p and that of its fading past, r: (samples,) both."""
    spectrum = analyse(np.pad(signal, (HOP, HOP + -len(signal) % HOP))[None], _TAPER)[:, 0]
    power = np.square(np.abs(spectrum))
    late = fading_past(power, DECAY, DELAY_HOPS, STRENGTH)
    spectrum *= np.sqrt((1 - late / (power + 1e-20)).clip(LEAST_GAIN))
    frames = spectrum.shape[1]
    return synthesise(spectrum, _TAPER, np.arange(frames), frames)[HOP:][: len(signal)]
