"""What a recording and any view of one have in common."""

from typing import Protocol

from diafuse.dsp.units import Floats


class Audio(Protocol):
    """Channels on one clock at 16 kHz, to be read in blocks from any thread."""

    @property
    def samples(self) -> int: ...

    @property
    def channel_count(self) -> int: ...

    def read(self, start: int, stop: int) -> Floats:
        """Samples as float32, zero outside the recording: -> (channel_count, stop - start)."""
