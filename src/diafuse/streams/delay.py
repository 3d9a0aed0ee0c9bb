"""The `delay` stream: how much later each microphone hears a speaker than the first one does."""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.delays import gcc_phat
from diafuse.dsp.units import Floats, Ints
from diafuse.streams import Block

PERIODS = (8, 32, 128)  # samples; from a speakerphone's range of delays to a table's


@dataclass(frozen=True)
class Delay:
    """Each channel's GCC-PHAT delay over a span, as points on circles, so a wild one does little harm."""

    name: str = "delay"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        delays = np.stack([gcc_phat(block.audio[:, start:stop], 0)[0][1:] for start, stop in spans])
        angles = (2 * np.pi * delays / PERIODS).reshape(len(spans), -1)
        return np.hstack([np.cos(angles), np.sin(angles)])
