"""The segmenter's output over sliding windows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession

from diafuse.audio.track import combed_energy
from diafuse.dsp.frames import runs
from diafuse.dsp.reverberation import suppress
from diafuse.dsp.units import FRAME, Bools, Floats, Ints
from diafuse.methods.fused import config
from diafuse.models.segmenter import CLASSES, LEAD_SAMPLES, WINDOW_FRAMES, segment

SILENCE = (~CLASSES.any(axis=1)).astype(np.float32)  # the classes where nobody talks
TAPER = np.sin(np.linspace(0.1, np.pi - 0.1, WINDOW_FRAMES, dtype=np.float32))
FLOOR_PERCENTILE = 2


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


def average(values: Floats, starts: Ints, span: range) -> Floats:
    """The mean over windows in a span of frames: (windows, rows, WINDOW_FRAMES) -> (rows, frames).

    A window counts less towards its edges, where the segmenter lacks context.
    """
    totals = np.zeros((values.shape[1] + 1, len(span) + 2 * WINDOW_FRAMES), np.float32)
    for own, first in zip(values, starts - span.start + WINDOW_FRAMES, strict=True):
        totals[:-1, first : first + WINDOW_FRAMES] += TAPER * own
        totals[-1, first : first + WINDOW_FRAMES] += TAPER
    totals = totals[:, WINDOW_FRAMES:-WINDOW_FRAMES]
    return totals[:-1] / totals[-1]


def segment_unmuted(session: InferenceSession, windows: Floats) -> Floats:
    """`segment`, with nobody talking where the audio is mute or has long been at its noise floor.

    The network carries speech on into such silence, and the segments that hold some would form a speaker.
    A window that is all mute costs nothing.
    """
    frames = windows[:, LEAD_SAMPLES:][:, : WINDOW_FRAMES * FRAME].reshape(len(windows), -1, FRAME)
    mute, levels = frames.var(axis=2) < config.MUTE_POWER, _over_floor(frames)
    classes = np.zeros((*mute.shape, len(CLASSES)), np.float32)
    if (live := ~mute.all(axis=1)).any():
        classes[live] = _segment_surely(session, windows[live], levels[live] > config.LOUD_LEVEL)
    at_floor = (levels < config.FLOOR_LEVEL) & (levels.max(axis=1, keepdims=True) > config.SPEECH_LEVEL)
    for quiet, shortest in ((mute, config.SHORTEST_MUTE_FRAMES), (at_floor, config.SHORTEST_FLOOR_FRAMES)):
        for own, row in zip(classes, quiet, strict=True):
            for start, stop in runs(row):
                if stop - start >= shortest:
                    own[start:stop] = SILENCE
    return classes


def _over_floor(frames: Floats) -> Floats:
    """The speech band's power in 100 ms, over its window's floor: (windows, frames, FRAME) -> by frame."""
    energy = np.pad(combed_energy(frames), ((0, 0), (1, 1)), "edge")
    energy = energy[:, :-2] + energy[:, 1:-1] + energy[:, 2:]
    return energy / (np.percentile(energy, FLOOR_PERCENTILE, axis=1, keepdims=True) + 1e-12)


def _segment_surely(session: InferenceSession, windows: Floats, loud: Bools) -> Floats:
    """`segment`; and again with less reverberation where it is in doubt, keeping the surer answer.

    The network can take reverberant speech without pauses for babble in the background.
    """
    classes = segment(session, windows)
    for row in np.flatnonzero(_doubt(classes, loud) > config.DOUBT):
        again = segment(session, suppress(windows[row])[None])[0]
        if _doubt(again, loud[row]) < _doubt(classes[row], loud[row]):
            classes[row] = again
    return classes


def _doubt(classes: Floats, loud: Bools) -> Floats:
    """The mean of p (1 - p) over frames, for the probability p of silence. Loud silence is never sure."""
    return (classes[..., 0] * np.maximum(1 - classes[..., 0], config.LOUD_SPEECH * loud)).mean(axis=-1)
