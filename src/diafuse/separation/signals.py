"""From a recording and its result to every speaker's sound, block by block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from diafuse.audio import solo
from diafuse.audio.protocol import Audio
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.result import Result
from diafuse.runtime import Runtime, parallel_map
from diafuse.separation.beams import BLOCK, HOP, Room
from diafuse.spatial.channel_groups import Channels, channel_groups
from diafuse.spatial.directions import MOST_CHANNELS

BLOCKS_A_THREAD = 4  # are worked on before any is handed over, which bounds the memory
MOST_THREADS = 8  # likewise
LOUDEST = 10 ** (-30 / 10)  # a speaker's usual power, at most, so that their peaks are not clipped


@dataclass(frozen=True)
class Group:
    """The speakers who are heard best in one channel group."""

    speakers: Ints  # indices into `Result.speakers`
    volumes: Floats  # (speakers,), factors on their sound
    room: Room


def find_groups(result: Result, audio: Audio, start: float) -> list[Group]:
    """Give each speaker to a channel group. The audio begins at `start` seconds on the result's clock."""
    lines = channel_groups(audio)
    power, merit = solo.levels(lines, solo.activity(result, start, audio.samples, FRAME))
    homes = merit.argmax(axis=1)
    volumes = np.sqrt(LOUDEST / power[np.arange(len(homes)), homes]).clip(max=1)
    active = solo.activity(result, start - HOP / 2 / RATE, _blocks(audio) * BLOCK * HOP, HOP)
    groups, first = [], 0
    for line in lines:
        speakers = np.flatnonzero((first <= homes) & (homes < first + line.channel_count))
        if len(speakers):
            channels = _channels(line.channel_count, homes[speakers] - first)
            used = Channels(line, tuple(channels.tolist())) if len(channels) < line.channel_count else line
            own = np.ix_(speakers, first + channels)
            room = Room(used, active[speakers], power[own], merit[own])
            groups.append(Group(speakers, volumes[speakers], room))
        first += line.channel_count
    return groups


def separate(result: Result, audio: Audio, start: float, runtime: Runtime) -> Iterator[Floats]:
    """Consecutive blocks of (speakers, samples), as long together as the recording."""
    groups, speakers = find_groups(result, audio, start), len(result.speakers)
    blocks, threads = _blocks(audio), min(runtime.cores, MOST_THREADS)

    def in_order() -> Iterator[Floats]:
        for first in range(0, blocks, BLOCKS_A_THREAD * threads):
            runtime.progress("tracks", first / blocks)
            batch = range(first, min(first + BLOCKS_A_THREAD * threads, blocks))
            yield from parallel_map(lambda block: _sounds(groups, speakers, block), batch, threads)
        runtime.progress("tracks", 1.0)

    tail: Floats = np.zeros((speakers, HOP), np.float32)
    for block, sounds in enumerate(in_order()):
        sounds[:, :HOP] += tail
        tail, first = sounds[:, -HOP:], (block * BLOCK - 1) * HOP
        yield sounds[:, max(-first, 0) : min(audio.samples - first, BLOCK * HOP)]


def _sounds(groups: Sequence[Group], speakers: int, block: int) -> Floats:
    sounds = np.zeros((speakers, (BLOCK + 1) * HOP), np.float32)
    for group in groups:
        for row, (beam, spectrum) in group.room.beams(block).items():
            sounds[group.speakers[row]] = group.volumes[row] * beam.sound(spectrum)
    return sounds


def _blocks(audio: Audio) -> int:
    """Enough that two windows cover the last sample."""
    return (audio.samples + HOP) // (BLOCK * HOP) + 1


def _channels(count: int, homes: Ints) -> Ints:
    """Every speaker's best channel, and others spread evenly up to MOST_CHANNELS."""
    others = np.setdiff1d(np.arange(count), homes)
    wanted = np.clip(MOST_CHANNELS - (count - len(others)), 0, len(others))
    return np.union1d(homes, others[np.linspace(0, len(others), wanted, endpoint=False).astype(int)])
