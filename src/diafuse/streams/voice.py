"""The `voice` stream: the voice model's embedding. Costly, but it holds across recordings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.streams import Block

if TYPE_CHECKING:
    from diafuse.models.embedder import Embedder


@dataclass(frozen=True)
class VoiceEmbedding:
    """A unit-length speaker embedding of each span."""

    embedder: Embedder
    name: str = "voice"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        return np.stack([self.embedder.embed(block.mono[start:stop]) for start, stop in spans])
