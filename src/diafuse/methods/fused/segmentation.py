"""The segmenter's output over sliding windows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession

from diafuse.audio.track import COMB
from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, RATE, Bools, Floats, Ints
from diafuse.methods.fused import config
from diafuse.models.segmenter import CLASSES, LEAD_SAMPLES, WINDOW_FRAMES, segment

SILENCE = (~CLASSES.any(axis=1)).astype(np.float32)  # the classes where nobody talks
TAPER = np.sin(np.linspace(0.1, np.pi - 0.1, WINDOW_FRAMES, dtype=np.float32))
LOW_PASS = np.exp(-2 * np.pi * 1000 / RATE * np.arange(16)).astype(np.float32)  # one pole at 1 kHz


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
    mute = frames.var(axis=2) < config.MUTE_POWER
    classes = np.zeros((*mute.shape, len(CLASSES)), np.float32)
    if (live := ~mute.all(axis=1)).any():
        classes[live] = _segment_surely(session, windows[live])
    for quiet, shortest in (
        (mute, config.SHORTEST_MUTE_FRAMES),
        (_at_floor(frames), config.SHORTEST_FLOOR_FRAMES),
    ):
        for own, row in zip(classes, quiet, strict=True):
            for start, stop in runs(row):
                if stop - start >= shortest:
                    own[start:stop] = SILENCE
    return classes


def _at_floor(frames: Floats) -> Bools:
    """Which of (windows, frames, FRAME) are about as quiet as their window gets, if it is ever loud."""
    speech_band = frames[..., COMB:] - frames[..., :-COMB]
    energy = np.pad(np.vecdot(speech_band, speech_band), ((0, 0), (1, 1)), "edge")
    energy = energy[:, :-2] + energy[:, 1:-1] + energy[:, 2:]
    floor, loud = np.percentile(energy, [2, 98], axis=1, keepdims=True)
    return (energy < config.FLOOR_MARGIN * floor) & (loud > config.LEAST_RANGE * floor)


def _segment_surely(session: InferenceSession, windows: Floats) -> Floats:
    """`segment`; and again through a low-pass filter where it wavers over speech, keeping the surer answer.

    The network can take bright, reverberant speech without pauses for babble in the background.
    """
    classes = segment(session, windows)
    for row in np.flatnonzero(_wavering(classes) > config.WAVERING):
        again = segment(session, np.convolve(windows[row], LOW_PASS)[None, : windows.shape[1]])[0]
        classes[row] = min(classes[row], again, key=lambda own: float(_wavering(own)))
    return classes


def _wavering(classes: Floats) -> Floats:
    """The mean of p (1 - p) over frames, for the probability p of silence."""
    return (classes[..., 0] * (1 - classes[..., 0])).mean(axis=-1)
