"""Maps between recorders' clocks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diafuse.audio.splice import Piece
from diafuse.audio.track import Track
from diafuse.dsp.frames import runs
from diafuse.dsp.units import RATE, Floats


@dataclass(frozen=True)
class Clock:
    """A rising map from the samples of one clock to those of another: straight between knots and beyond them.

    Where one recorder lost audio, it spends a single sample on the whole stretch.
    """

    x: Floats  # (knots,)
    y: Floats

    @staticmethod
    def shifted(lag: float) -> Clock:
        return Clock(np.array([0.0, RATE]), np.array([0.0, RATE]) + lag)

    def __call__(self, x: float) -> float:
        return float(self.each(np.array([x], float))[0])

    def each(self, x: Floats) -> Floats:
        knot = np.clip(np.searchsorted(self.x, x) - 1, 0, len(self.x) - 2)
        return self.y[knot] + (x - self.x[knot]) * (np.diff(self.y) / np.diff(self.x))[knot]

    @property
    def inverse(self) -> Clock:
        return Clock(self.y, self.x)

    def then(self, other: Clock) -> Clock:
        """This map followed by another."""
        knots = np.concatenate([self.x, self.inverse.each(other.x)])
        knots = np.unique(np.concatenate([knots, [knots.min() - RATE, knots.max() + RATE]]))
        values = other.each(self.each(knots))
        distinct = np.append(True, (np.diff(knots) > 1e-6) & (np.diff(values) > 1e-6))
        return Clock(knots[distinct], values[distinct])

    def until(self, left: float, right: float, after: Clock) -> Clock:
        """This map up to `left`, and another from `right` on."""
        early = np.union1d(self.x[self.x < left - 1], [min(self.x[0], left) - RATE, left])
        late = np.union1d(after.x[after.x > right + 1], [right, max(after.x[-1], right) + RATE])
        return Clock(np.concatenate([early, late]), np.concatenate([self.each(early), after.each(late)]))

    def skips(self) -> list[tuple[float, float, float]]:
        """Where the first clock lost audio: each stretch's ends on it, and the samples lost."""
        steep = runs(np.diff(self.y) > 2 * np.diff(self.x))
        lost = np.diff(self.y[steep]) - np.diff(self.x[steep])
        return [(start, stop, size) for start, stop, size in np.hstack([self.x[steep], lost]).tolist()]

    def _segments(self, samples: int) -> list[tuple[float, float, float, float]]:
        """The straight parts that map to between 0 and `samples`: each one's start and stop, then theirs."""
        bends = np.pad(np.abs(np.diff(np.diff(self.y) / np.diff(self.x))) > 1e-9, 1)
        inside = bends & (self.y > 0) & (self.y < samples)
        knots = zip(self.x[inside].tolist(), self.y[inside].tolist(), strict=True)
        ends = pairwise([(self.inverse(0), 0.0), *knots, (self.inverse(samples), samples)])
        return [(start, stop, first, last) for (start, first), (stop, last) in ends if stop > start]

    def pieces(self, track: Track) -> list[Piece]:
        """Where a track on the second clock lies on the first."""
        pieces = []
        for start, stop, first, last in self._segments(track.samples):
            if abs((rate := (last - first) / (stop - start)) - 1) < 0.01:
                position = first + rate * (round(start) - start)
                pieces.append(Piece(track, round(start), round(stop), round(position, 4), round(rate, 12)))
        return pieces or [Piece(track, 0, 0)]
