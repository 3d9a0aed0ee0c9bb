"""The `voice` stream: the voice model's embedding. By far the dearest, and the only one that travels."""

from dataclasses import dataclass

import numpy as np

from diafuse.models.embedder import Embedder
from diafuse.streams.base import Block
from diafuse.units import Floats, Ints


@dataclass(frozen=True)
class Voice:
    """A unit-length speaker embedding of each span."""

    embedder: Embedder
    name: str = "voice"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        return np.stack([self.embedder.embed(block.mono[start:stop]) for start, stop in spans])
