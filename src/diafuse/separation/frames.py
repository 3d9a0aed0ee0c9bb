"""The frames and blocks that separation works in. Frame t is centred on sample t HOP."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.audio.protocol import Audio
from diafuse.dsp.frames import runs
from diafuse.dsp.short_time import analyse, synthesise
from diafuse.dsp.units import Bools, Complexes, Floats, Ints

HOP = 1024  # samples; a window of two (128 ms) holds enough of a room's response to cancel it
BLOCK = 128  # frames (8 s) that share their filters
BEFORE, AFTER = 2, 3  # frames kept around a turn, for a soft first sound and the reverberation

_TAPER = np.sin(np.pi * (np.arange(2 * HOP, dtype=np.float32) + 0.5) / (2 * HOP))


def spectrum_of(audio: Audio, frames: Ints) -> Complexes:
    """Some frames, in rising order: -> (bins, channels, frames)."""
    samples = audio.read(int(frames[0] - 1) * HOP, int(frames[-1] + 1) * HOP)
    return np.ascontiguousarray(analyse(samples, _TAPER, frames - frames[0]))


def samples_of(spectrum: Complexes, frames: Ints) -> Floats:
    """(bins, some frames of one block) -> the block's samples, after one HOP of the block before."""
    return synthesise(spectrum, _TAPER, frames % BLOCK, BLOCK)


def with_margins(active: Bools) -> Bools:
    """Turns with the frames that are kept around them: (speakers, frames) both."""
    padded = np.pad(active, ((0, 0), (AFTER, BEFORE)))
    return np.asarray(sliding_window_view(padded, BEFORE + AFTER + 1, axis=1).any(axis=2))


def envelope(kept: Bools, first: float, step: float, count: int) -> Floats:
    """The gain that keeping those frames gives: 1 within them, with a raised cosine a frame long at each end.

    It is sampled `count` times, from frame `first` on, `step` frames apart.
    """
    gain, origin = np.zeros(count, np.float32), max(int(first) - 1, 0)
    for start, stop in (origin + runs(kept[origin : max(int(first + step * count) + 2, 0)])).tolist():
        edges = np.ceil((np.array([start - 1, start, stop - 1, stop]) - first) / step).clip(0, count)
        rise, top, fall, end = edges.astype(int).tolist()
        gain[rise:top] = np.cos(np.pi / 2 * (first + step * np.arange(rise, top) - start)) ** 2
        gain[top:fall] = 1
        gain[fall:end] = np.sin(np.pi / 2 * (first + step * np.arange(fall, end) - stop)) ** 2
    return gain
