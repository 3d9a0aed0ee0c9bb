"""The `level` stream: which microphones hear a speaker loudest."""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.features import log_energy
from diafuse.dsp.units import Floats, Ints
from diafuse.streams import Block


@dataclass(frozen=True)
class Level:
    """Each channel's mean log RMS level over a span, less the mean of all channels."""

    name: str = "level"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        levels = np.stack([log_energy(block.audio[:, start:stop]).mean(axis=0) for start, stop in spans])
        return levels - levels.mean(axis=1, keepdims=True)
