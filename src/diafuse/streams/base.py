"""The protocol that a stream follows, and the audio that it is shown."""

from dataclasses import dataclass
from typing import Protocol

from diafuse.units import Floats, Ints


@dataclass(frozen=True)
class Block:
    """A stretch of a recording at 16 kHz."""

    audio: Floats  # (channels, samples)
    mono: Floats  # (samples,), the mix that the networks hear


class Stream(Protocol):
    """A source of evidence: it describes stretches of speech so that one speaker's vectors lie together."""

    @property
    def name(self) -> str: ...

    def __call__(self, block: Block, spans: Ints) -> Floats:
        """Describe each span, (spans, 2) as start and stop in samples of the block -> (spans, dimensions)."""
