"""Streams of evidence about who is speaking, and the protocol that they follow."""

from typing import Protocol

from diafuse.dsp.units import Floats, Ints
from diafuse.spatial.frontend import Block

__all__ = ["Block", "Stream"]


class Stream(Protocol):
    """A source of evidence: it describes stretches of speech so that one speaker's vectors lie together."""

    @property
    def name(self) -> str: ...

    def __call__(self, block: Block, spans: Ints) -> Floats:
        """Describe each span, (spans, 2) as start and stop in samples of the block -> (spans, dimensions)."""
