"""Parting a recording into *channel groups*: channels that share a room, such as the two ends of a call.

Sound reaches all the microphones of a room within some milliseconds. Another group hears it only as a
loudspeaker's late echo, or not at all.
"""

from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.delays import gcc_phat
from diafuse.dsp.energy import frame_energy
from diafuse.dsp.excerpts import spread
from diafuse.dsp.units import RATE, Bools, Floats, Ints
from diafuse.spatial.echo import without_echo

EXCERPT = RATE  # samples
EXCERPTS = 150  # at most, spread evenly
STEP = RATE // 10  # samples over which a level is taken
LOUD = 0.05  # of a channel's usual peak power
QUIET = 1e-5  # likewise; or else within
FLOOR_MARGIN = 2.5  # times the power of its own noise floor
ROOM_LAG = 400  # samples: 25 ms, or 8.5 m of air
LEAST_PEAK = 0.07  # of a second's GCC-PHAT; unrelated sounds stay under 0.05
TRIES = 12  # excerpts in which to look for a common sound


@dataclass(frozen=True)
class Channels:
    """Some channels of a recording."""

    whole: Audio
    rows: tuple[int, ...]

    @property
    def samples(self) -> int:
        return self.whole.samples

    @property
    def channel_count(self) -> int:
        return len(self.rows)

    def read(self, start: int, stop: int) -> Floats:
        return self.whole.read(start, stop)[list(self.rows)]


def channel_groups(recording: Audio) -> list[Audio]:
    """The recording's channel groups, each rid of the others' echo. Usually it is one group."""
    count = min(EXCERPTS, recording.samples // EXCERPT)
    if recording.channel_count == 1 or count < 5:
        return [recording]
    starts = spread(recording.samples, count, EXCERPT).tolist()
    power = np.stack([frame_energy(recording.read(start, start + EXCERPT), STEP) for start in starts], axis=1)
    flat = power.reshape(len(power), -1)
    floor, peak = np.percentile(flat, [5, 98], axis=1)[..., None]
    loud = power.mean(axis=2) > np.maximum(LOUD * peak, 2 * FLOOR_MARGIN * floor)  # (channels, excerpts)
    quiet = power.mean(axis=2) <= np.maximum(QUIET * peak, FLOOR_MARGIN * floor)
    deaf = quiet.astype(int) @ loud.T >= np.maximum(loud.sum(axis=1) / 10, 2)  # [a, b]: a misses b's speech

    group = np.arange(recording.channel_count)
    pairs = sorted(combinations(group.tolist(), 2), key=lambda pair: deaf[pair] or deaf[pair[::-1]])
    for a, b in pairs:
        apart = deaf[a, b] or deaf[b, a]
        if group[a] != group[b] and (not apart or _share_a_room(recording, a, b, starts, power, loud)):
            group[group == group[b]] = group[a]
    members = [np.flatnonzero(group == each) for each in np.unique(group)]
    if len(members) == 1:
        return [recording]

    plain = [Channels(recording, tuple(rows.tolist())) for rows in members]
    groups: list[Audio] = list(plain)
    for room, feed in permutations(range(len(members)), 2):
        if _may_echo(members[room], members[feed], quiet, loud):
            groups[room] = without_echo(groups[room], plain[feed])
    return groups


def _share_a_room(recording: Audio, a: int, b: int, starts: list[int], power: Floats, loud: Bools) -> bool:
    """Whether two channels hear one sound at one time, as a microphone that is muted half way does."""
    both = power[a].sum(axis=1) * power[b].sum(axis=1) * (loud[a] | loud[b])
    excerpts = [starts[index] for index in np.argsort(-both)[:TRIES] if both[index] > 0]
    if not excerpts:
        return False
    audio = np.stack([recording.read(start, start + EXCERPT)[[a, b]] for start in excerpts])
    return int((gcc_phat(audio, 0, ROOM_LAG)[1][:, 1] > LEAST_PEAK).sum()) >= 2


def _may_echo(room: Ints, feed: Ints, quiet: Bools, loud: Bools) -> bool:
    """Whether a room is ever stirred while a feed plays; an isolated track is not."""
    playing = loud[feed[0]]
    return bool(playing.any() and quiet[room[0], playing].mean() < 0.7)
