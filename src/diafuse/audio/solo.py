"""Where each speaker of a finished result talks alone, and which microphone hears them best."""

from collections.abc import Sequence

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, Bools, Floats, Ints, to_samples
from diafuse.result import Result

LONGEST_EXCERPT = 60  # frames (2 s)
LEVEL_EXCERPTS = 24  # of each speaker, from which levels are measured
FLOOR = 1e-6  # of the loudest level; keeps the silence of an isolated track finite
CLEAN_DB = 40.0  # noise further under the speech makes a channel no better


def activity(result: Result, start: float, samples: int, hop: int) -> Bools:
    """Who talks in each `hop` samples of a recording that begins at `start` seconds: (speakers, frames)."""
    rows = {speaker: row for row, speaker in enumerate(result.speakers)}
    active = np.zeros((len(rows), -(-samples // hop)), bool)
    for turn in result.turns:
        first, last = (max(to_samples(time - start), 0) for time in (turn.start, turn.end))
        active[rows[turn.speaker], first // hop : -(-last // hop)] = True
    return active


def alone(active: Bools) -> Bools:
    """Where nobody else talks too: (speakers, frames) both."""
    return active & (active.sum(axis=0, dtype=np.int16) == 1)


def excerpts(frames: Bools, count: int) -> Ints:
    """Up to `count` long stretches of the marked frames, spread over them all: (excerpts, 2) in samples."""
    cuts = [np.linspace(a, b, -((a - b) // LONGEST_EXCERPT) + 1).astype(int) for a, b in runs(frames)]
    if not cuts:
        return np.zeros((0, 2), int)
    spans = np.vstack([np.column_stack([cut[:-1], cut[1:]]) for cut in cuts])
    parts = np.array_split(spans, min(count, len(spans)))
    return FRAME * np.array([part[np.diff(part).argmax()] for part in parts])


def levels(lines: Sequence[Audio], active: Bools) -> tuple[Floats, Floats]:
    """Each speaker's usual power and prominence on the channels of all lines: (speakers, channels) both.

    *Prominence* is in decibels above the other speakers and the noise, so it does not depend on gains.
    """
    rows = [solo if solo.any() else own for own, solo in zip(active, alone(active), strict=True)]
    power = np.stack([_power(lines, frames) for frames in (*rows, active.sum(axis=0, dtype=np.int16) == 0)])
    decibels = 10 * np.log10(power + FLOOR * (power.max() or 1))
    speech, noise = decibels[:-1], np.maximum(decibels[-1], decibels.max(axis=0) - CLEAN_DB)
    others = (speech.sum(axis=0) - speech) / (len(speech) - 1) if len(speech) > 1 else noise
    return 10 ** (speech / 10), speech - (others + noise) / 2


def _power(lines: Sequence[Audio], frames: Bools) -> Floats:
    spans = excerpts(frames, LEVEL_EXCERPTS).tolist() or [[-FRAME, 0]]  # silence, if there are none
    return np.median([np.hstack([line.read(*span).var(axis=1) for line in lines]) for span in spans], axis=0)
