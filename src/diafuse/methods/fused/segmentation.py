"""The segmenter's output over sliding windows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession

from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, Floats, Ints
from diafuse.methods.fused import config
from diafuse.models.segmenter import CLASSES, LEAD_SAMPLES, WINDOW_FRAMES, segment


@dataclass(frozen=True)
class Segmentation:
    """Each window has three *local speakers*, unrelated to those of other windows."""

    frames: int
    starts: Ints  # (windows,)
    classes: Floats  # (windows, WINDOW_FRAMES, 7), probabilities

    @cached_property
    def local_activity(self) -> Floats:
        """The probability that each local speaker talks: (windows, WINDOW_FRAMES, 3)."""
        return self.classes @ CLASSES


def window_starts(frames: int, hop: int) -> Ints:
    """The first frames of evenly spread windows, at most `hop` apart, that cover a recording."""
    last = max(frames - WINDOW_FRAMES, 0)
    return np.linspace(0, last, -(-last // hop) + 1).round().astype(int)


def window_borders(starts: Ints, frames: int) -> Ints:
    """The frames between which each window is the most central: (windows + 1,)."""
    return np.r_[0, (starts[1:] + starts[:-1] + WINDOW_FRAMES) // 2, frames]


def segment_unmuted(session: InferenceSession, windows: Floats) -> Floats:
    """`segment`, with nobody talking where the audio is mute. A window that is all mute costs nothing.

    The network carries speech on into such silence, and the segments that hold some would form a speaker.
    """
    frames = windows[:, LEAD_SAMPLES:][:, : WINDOW_FRAMES * FRAME].reshape(len(windows), -1, FRAME)
    mute = frames.var(axis=2) < config.MUTE_POWER
    classes = np.zeros((*mute.shape, len(CLASSES)), np.float32)
    if (live := ~mute.all(axis=1)).any():
        classes[live] = segment(session, windows[live])
    for own, quiet in zip(classes, mute, strict=True):
        for start, stop in runs(quiet):
            if stop - start >= config.SHORTEST_MUTE_FRAMES:
                own[start:stop] = ~CLASSES.any(axis=1)
    return classes
