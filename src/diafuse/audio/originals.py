"""A recording's channels as they were recorded: at their own rate, depth and level, on the result's clock."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from diafuse.audio.align.clock import Clock
from diafuse.audio.decode import Decoded, decode
from diafuse.audio.recording import Recording
from diafuse.audio.splice import Piece, interpolate
from diafuse.audio.track import Scratch, Track
from diafuse.dsp.units import RATE, Floats
from diafuse.runtime import Runtime


@dataclass(frozen=True)
class Original:
    """One channel. Sample 0 is at 0 s on the result's clock."""

    rate: int  # Hz
    bits: int  # 16, 24, or 32 as floats
    pieces: Sequence[Piece]

    def read(self, start: int, stop: int) -> Floats:
        """Samples as float32, with 1 for full scale and zeros where there are none: -> (stop - start,)."""
        audio = np.zeros(stop - start, np.float32)
        for piece in self.pieces:
            if (low := max(piece.start, start)) < (high := min(piece.stop, stop)):
                position = piece.position + piece.rate * (low - piece.start)
                audio[low - start : high - start] = interpolate(piece.track, position, piece.rate, high - low)
        return audio


@contextmanager
def open_originals(recording: Recording, rows: Iterable[int], runtime: Runtime) -> Iterator[list[Original]]:
    """Some rows of `recording.read`. Their inputs are decoded again, unless they have 16 kHz and 16 bits."""
    used = [channel for channel in recording.channels if not channel.dropped]
    joined = {channel.source for channel in recording.channels} == {0}  # any other sources are later parts
    start, end = recording.span
    with ExitStack() as stack:

        @cache
        def scratch(rate: int, bits: int) -> Scratch:
            return stack.enter_context(closing(Scratch(rate, exact=bits > 16)))

        @cache
        def decoded(source: int, rate: int, bits: int) -> Decoded:
            if (rate, bits) == (RATE, 16):
                return recording.decoded[source]
            runtime.check()
            # The end is known only to a sample at 16 kHz, so a little more is taken.
            return decode(recording.inputs[source], start, end + 1, scratch(rate, bits), runtime.cores)

        def original(row: int) -> Original:
            sources = range(len(recording.inputs)) if joined else [used[row].source]
            rate = max(recording.decoded[source].rate for source in sources)
            bits = max(recording.decoded[source].bits for source in sources)
            pieces: list[Piece] = []
            for source in sources:
                track = decoded(source, rate, bits).tracks[used[row].index]
                if pieces:  # end to end, which the clock tells only to a sample at 16 kHz
                    pieces.append(Piece(track, pieces[-1].stop, pieces[-1].stop + track.samples))
                else:
                    pieces = _placed(track, recording.clocks[source], start)
            return Original(rate, bits, pieces)

        yield [original(row) for row in rows]


def _placed(track: Track, clock: Clock, start: float) -> list[Piece]:
    """A track, decoded from `start` seconds, on the result's clock. Unless it drifts, it stays exact."""
    rate = track.scratch.rate
    x, y = clock.x * rate / RATE, clock.y * rate / RATE - round(start * rate)
    return [
        replace(piece, position=round(piece.position)) if piece.rate == 1 else piece
        for piece in Clock(x, y).pieces(track)
    ]
