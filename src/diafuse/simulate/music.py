"""Music under a meeting, or in place of a part of it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from diafuse.dsp.units import RATE, Floats, to_samples
from diafuse.errors import InputError
from diafuse.simulate import mixing
from diafuse.simulate.conversation import Phrase
from diafuse.simulate.sound_files import duration, read_audio

BED_DECIBELS = (10, 25)  # under the talk
HOLD_SECONDS = (10, 45)  # and at most a third of the meeting
EXCERPT = 60  # seconds of a tune that are played before it repeats


def hold(rng: Generator, phrases: Sequence[Phrase], samples: int) -> tuple[slice, list[Phrase]]:
    """A span on hold, at the start or further on, and the phrases that lie outside it."""
    length = min(to_samples(rng.uniform(*HOLD_SECONDS)), samples // 3)
    start = 0 if rng.random() < 0.5 else int(rng.integers(samples - length))
    kept = [each for each in phrases if not start - len(each.audio) < each.start < start + length]
    return slice(start, start + length), kept


def add_hold_music(mix: Floats, rng: Generator, tunes: Sequence[Path], span: slice) -> None:
    """Fill a span of (channels, samples) with music about as loud as the talk."""
    _add(mix[:, span], rng, tunes, float(mixing.levels(mix).mean()) * mixing.gain(rng.uniform(-8, 3)))


def add_bed(mix: Floats, rng: Generator, tunes: Sequence[Path]) -> None:
    """Put quiet music under the whole of (channels, samples)."""
    _add(mix, rng, tunes, float(mixing.levels(mix).mean()) * mixing.gain(-rng.uniform(*BED_DECIBELS)))


def _add(mix: Floats, rng: Generator, tunes: Sequence[Path], level: float) -> None:
    """Add one tune at an RMS `level` to the whole of (channels, samples), as a mixing desk would.

    The channels get the same music at their own gains, or half of the time other bars, as in wide stereo.
    """
    path = tunes[int(rng.integers(len(tunes)))]
    start = rng.random() * max((duration(path) or 0) - EXCERPT, 0)
    tune = read_audio(path, start, start + EXCERPT).mean(axis=0)
    if not tune.any():
        raise InputError(f"{path}: holds no music")
    tune *= level / np.sqrt(np.mean(tune**2))
    width = 4 * RATE if rng.random() < 0.5 else 1
    for channel in mix:
        shift, gain = rng.integers(width), mixing.gain(rng.uniform(-3, 3))
        for first, block in mixing.blocks(channel):
            block += gain * tune[(first + shift + np.arange(len(block))) % len(tune)]
