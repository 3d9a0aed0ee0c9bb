"""Where each speaker of a finished result talks alone, and which microphone records them best."""

from collections.abc import Sequence

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.excerpts import best_of_each_part
from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, Bools, Floats, Ints, to_samples
from diafuse.result import Result
from diafuse.result.turns import Turn

LONGEST_EXCERPT = 60  # frames (2 s)
FLOOR = 1e-6  # of the loudest level; keeps the silence of an isolated track finite
CLEAN_DB = 40.0  # noise further under the speech makes a channel no better
LEVEL_EXCERPTS = 24  # of each speaker, from which levels are measured
TURN_EXCERPTS = 3  # of each turn
SHORTEST_TURN = 15  # solo frames (0.5 s) that tell which channel is best
USUAL_LEAD_DB = 1.0  # of a speaker's usual channel, so that near ties do not alternate

ABOVE_NOISE = 2.0  # times a channel's noise, from which someone else is audible on it;
AUDIBLE, INAUDIBLE = 1e-2, 1e-5  # but always and never at these shares of its own speaker's power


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
    return FRAME * spans[best_of_each_part(np.diff(spans)[:, 0], count)]


def levels(groups: Sequence[Audio], active: Bools) -> tuple[Floats, Floats]:
    """Each speaker's usual power and prominence on the channels of all groups: (speakers, channels) both.

    *Prominence* is in decibels above the other speakers and the noise, so it does not depend on gains.
    """
    power = _usual_power(groups, active)
    decibels = 10 * np.log10(power + FLOOR * (power.max() or 1))
    speech, noise = decibels[:-1], np.maximum(decibels[-1], decibels.max(axis=0) - CLEAN_DB)
    others = (speech.sum(axis=0) - speech) / (len(speech) - 1) if len(speech) > 1 else noise
    return 10 ** (speech / 10), speech - (others + noise) / 2


def isolated(audio: Audio, active: Bools, channels: Ints, apart: Bools) -> Bools:
    """Which speakers' channels record nobody else above their noise.

    That cannot be measured of someone who never talks alone, or if there is nobody else. Then it is taken
    to hold for the channels that are `apart` from all others. The last two arguments are (speakers,).
    """
    if len(channels) == 1:
        return apart
    power = _usual_power([audio], active)[:, channels]  # [a, b]: a on b's channel
    own, noise = power.diagonal(), power[-1]
    audible = power[:-1] > np.clip(ABOVE_NOISE * noise, INAUDIBLE * own, AUDIBLE * own)
    audible[~alone(active).any(axis=1)] = ~apart
    others = (audible | (channels[:, None] == channels)) & ~np.eye(len(channels), dtype=bool)
    return ~np.asarray(others.any(axis=0))


def best_rows(result: Result, audio: Audio, start: float) -> list[int]:
    """For each turn, the row of the audio on which it is most prominent.

    A turn that has too little solo speech to tell gets its speaker's usual channel.
    """
    if not result.turns:
        return []
    active = activity(result, start, audio.samples, FRAME)
    power, merit = levels([audio], active)
    merit[np.arange(len(merit)), merit.argmax(axis=1)] += USUAL_LEAD_DB
    solo, rows = alone(active), {speaker: row for row, speaker in enumerate(result.speakers)}

    def best(turn: Turn) -> int:
        row = rows[turn.speaker]
        first, last = (max(to_samples(time - start), 0) // FRAME for time in (turn.start, turn.end))
        if (frames := solo[row, first:last]).sum() < SHORTEST_TURN:
            return int(merit[row].argmax())
        change = _power([audio], excerpts(frames, TURN_EXCERPTS) + first * FRAME) / power[row]
        return int((merit[row] + 10 * np.log10(change + FLOOR)).argmax())

    return list(map(best, result.turns))


def _usual_power(groups: Sequence[Audio], active: Bools) -> Floats:
    """Of each speaker, alone if ever they are, and then of the noise: (speakers + 1, channels)."""
    rows = [solo if solo.any() else own for own, solo in zip(active, alone(active), strict=True)]
    return np.stack([_power(groups, excerpts(row, LEVEL_EXCERPTS)) for row in (*rows, ~active.any(axis=0))])


def _power(groups: Sequence[Audio], spans: Ints) -> Floats:
    """The median over some spans, which is zero if there are none: (channels,)."""
    reads = ([group.read(*span).var(axis=1) for group in groups] for span in spans.tolist() or [[-FRAME, 0]])
    return np.median(list(map(np.hstack, reads)), axis=0)
