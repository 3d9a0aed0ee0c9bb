"""Speech regions that the user knows: nothing outside them is evidence, and all inside gets a speaker."""

from collections.abc import Sequence

import numpy as np

from diafuse.dsp.units import FRAME, RATE, Bools, Floats, Ints
from diafuse.methods.fused.activity import STEPS
from diafuse.methods.fused.segmentation import SILENCE
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.options import Span


def silence_outside(classes: Floats, starts: Ints, regions: Sequence[Span] | None) -> Floats:
    """The segmenter's classes for windows that begin at `starts`, with nobody talking outside the regions."""
    if regions is not None:
        seconds = (starts[:, None] + np.arange(WINDOW_FRAMES) + 0.5) * FRAME / RATE
        classes[np.searchsorted(np.ravel(regions), seconds) % 2 == 0] = SILENCE
    return classes


def fill(speech: Bools, regions: Sequence[Span] | None) -> Bools:
    """Give what nobody has of the regions to whoever talks nearest in time: (speakers, steps) both."""
    taken = np.flatnonzero(speech.any(axis=0))
    for first, last in np.array(regions or ()).reshape(-1, 2) * RATE * STEPS / FRAME:
        steps = np.arange(int(first), min(int(last) + 1, speech.shape[1]))
        steps = steps[~speech[:, steps].any(axis=0)]
        sides = taken[(np.searchsorted(taken, steps) + np.array([[-1], [0]])).clip(0, len(taken) - 1)]
        nearest = np.where(abs(steps - sides[0]) <= abs(sides[1] - steps), *sides)
        speech[speech[:, nearest].argmax(axis=0), steps] = True
    return speech
