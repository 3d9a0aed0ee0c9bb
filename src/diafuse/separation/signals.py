"""From a recording and its result to every speaker's signal at 16 kHz, block by block."""

from collections.abc import Iterator
from itertools import batched

import numpy as np

from diafuse.audio import solo
from diafuse.audio.protocol import Audio
from diafuse.dsp.units import FRAME, RATE, Bools, Complexes, Floats, Ints
from diafuse.result import Result
from diafuse.runtime import Runtime, parallel_map
from diafuse.separation.beamformers import Beamformer, mvdr, wiener
from diafuse.separation.covariances import SoloCovariances
from diafuse.separation.filters import Filter, design
from diafuse.separation.frames import BLOCK, HOP, envelope, samples_of, spectrum_of, with_margins
from diafuse.spatial.channel_groups import Channels, channel_groups
from diafuse.spatial.directions import MOST_CHANNELS
from diafuse.spatial.echo import WithoutEcho

BLOCKS_A_THREAD = 4  # are worked on before any is handed over, which bounds the memory
MOST_THREADS = 8  # likewise
LOUDEST = 10 ** (-30 / 10)  # a speaker's usual power in `separate`, at most, so that peaks stay in range

OFF = 1e-5  # of a speaker's usual power on a channel: under it, the microphone is off
MOST_LOST = 0.01  # of a speaker's sound in a block, before that microphone is passed over
OVERLAP_LOSS = 0.03  # what sound in overlap counts for there, as a noise gate may have shut on a pause


def separate(result: Result, audio: Audio, start: float, runtime: Runtime) -> Iterator[Floats]:
    """For recognition: blocks of (speakers, samples), as long together as the audio, at about -30 dB.

    The audio begins at `start` seconds on the result's clock. A signal is zero away from its speaker's turns.
    """
    separator = Separator(result, audio, start, mvdr)
    volumes = np.sqrt(LOUDEST / separator.power).clip(max=1).astype(np.float32)
    return (block * volumes[:, None] for block in separator.blocks(runtime))


class Separator:
    """A result's speakers, each assigned to the channel that records them best and to its channel group.

    Attributes:
        references: Those channels, as rows of the audio: (speakers,).
        power: Each speaker's usual power there: (speakers,).
        filtered: Whose signal is more than that channel, cut to their turns: (speakers,).
        kept: The frames in which a signal is not silent: (speakers, frames).
    """

    def __init__(self, result: Result, audio: Audio, start: float, beamformer: Beamformer = wiener) -> None:
        groups = channel_groups(audio)
        power, merit = solo.levels(groups, solo.activity(result, start, audio.samples, FRAME))
        best = merit.argmax(axis=1)  # counted through the groups
        self._samples = audio.samples
        self._blocks = (audio.samples + HOP) // (BLOCK * HOP) + 1  # two windows cover the last sample
        active = solo.activity(result, start - HOP / 2 / RATE, self._blocks * BLOCK * HOP, HOP)
        self.references = np.concatenate([_rows(group) for group in groups])[best]
        self.power = power[np.arange(len(best)), best]
        self.filtered = np.zeros(len(best), bool)
        self.kept = with_margins(active)

        self.arrays: list[tuple[Ints, ArraySeparator]] = []  # each with its speakers
        self._single: list[tuple[Ints, Audio]] = []  # likewise, the groups of one channel
        first = 0
        for group in groups:
            speakers = np.flatnonzero((first <= best) & (best < first + group.channel_count))
            self.filtered[speakers] = group.channel_count > 1 or isinstance(group, WithoutEcho)
            if len(speakers) and group.channel_count == 1:
                self._single.append((speakers, group))
            elif len(speakers):
                rows = _spread(group.channel_count, best[speakers] - first)
                used = Channels(group, tuple(rows.tolist())) if len(rows) < group.channel_count else group
                own = np.ix_(speakers, first + rows)
                array = ArraySeparator(used, active[speakers], power[own], merit[own], beamformer)
                self.arrays.append((speakers, array))
            first += group.channel_count

    def blocks(self, runtime: Runtime) -> Iterator[Floats]:
        """Consecutive blocks of (speakers, samples), each speaker at the level of their reference."""
        threads = min(runtime.cores, MOST_THREADS)
        tail: Floats = np.zeros((len(self.kept), HOP), np.float32)
        for batch in batched(range(self._blocks), BLOCKS_A_THREAD * threads, strict=False):
            runtime.progress("tracks", batch[0] / self._blocks)
            for block, signals in zip(batch, parallel_map(self._block, batch, threads), strict=True):
                signals[:, :HOP] += tail
                tail, first = signals[:, -HOP:], (block * BLOCK - 1) * HOP
                yield signals[:, max(-first, 0) : min(self._samples - first, BLOCK * HOP)]
        runtime.progress("tracks", 1.0)

    def _block(self, block: int) -> Floats:
        """(speakers, samples) from one HOP before the block. The last HOP is added to the next block's."""
        signals, first = np.zeros((len(self.kept), (BLOCK + 1) * HOP), np.float32), block * BLOCK - 1
        for speakers, channel in self._single:
            [samples] = channel.read(first * HOP, (first + BLOCK) * HOP)
            for speaker in speakers:
                signals[speaker, :-HOP] = samples * envelope(self.kept[speaker], first, 1 / HOP, len(samples))
        for speakers, array in self.arrays:
            for row, (frames, spectrum, own) in array.filters(block).items():
                signals[speakers[row]] = samples_of(own.apply(spectrum), frames)
        return signals


class ArraySeparator:
    """Speakers who share several microphones. Blocks can be worked on in any order, from any thread.

    Args:
        active: Who talks, (speakers, frames), for a whole number of blocks.
        power, merit: Each speaker's usual level and prominence, (speakers, channels).
    """

    def __init__(
        self, audio: Audio, active: Bools, power: Floats, merit: Floats, beamformer: Beamformer
    ) -> None:
        kept = with_margins(active)
        self._audio, self._power, self._merit, self._beamformer = audio, power, merit, beamformer
        self._active, self._kept = (each.reshape(len(each), -1, BLOCK) for each in (active, kept))
        self._covariances = SoloCovariances(audio, active, kept)

    def filters(self, block: int) -> dict[int, tuple[Ints, Complexes, Filter]]:
        """For each speaker in a block: the frames that are kept, their spectrum, and the filter for it."""
        present = np.flatnonzero(self._kept[:, block].any(axis=1)).tolist()
        if not present:
            return {}
        frames = np.flatnonzero(self._kept[:, block].any(axis=0))
        active, kept = (each[present, block][:, frames] for each in (self._active, self._kept))
        frames += block * BLOCK
        spectrum = spectrum_of(self._audio, frames)
        spectra, overlap = [spectrum.compress(own, axis=2) for own in kept], kept.sum(axis=0) > 1
        microphones = [
            self._microphones(*each)
            for each in zip(present, spectra, (overlap[own] for own in kept), strict=True)
        ]
        models = self._covariances.near(present, block)
        filters = design(spectrum, active, kept, models, microphones, self._beamformer)
        return dict(
            zip(present, zip((frames[own] for own in kept), spectra, filters, strict=True), strict=True)
        )

    def _microphones(self, speaker: int, spectrum: Complexes, overlap: Bools) -> Ints:
        """The channels that are on while a speaker talks in a block, their best first."""
        parts = spectrum.view(np.float32)
        power = np.einsum("fct,fct->ct", parts, parts).reshape(parts.shape[1], -1, 2).sum(axis=2) / HOP**2
        sound = power.sum(axis=0) * np.where(overlap, OVERLAP_LOSS, 1)
        lost = (power < OFF * self._power[speaker, :, None]) @ sound
        order = np.argsort(-self._merit[speaker], kind="stable")
        return order[lost[order] <= lost.min() + MOST_LOST * power.sum()]


def _rows(group: Audio) -> Ints:
    """Which of the recording's channels a channel group has."""
    while isinstance(group, WithoutEcho):
        group = group.room
    return np.array(group.rows if isinstance(group, Channels) else range(group.channel_count))


def _spread(count: int, references: Ints) -> Ints:
    """Every reference channel, and others spread evenly up to MOST_CHANNELS."""
    others = np.setdiff1d(np.arange(count), references)
    wanted = np.clip(MOST_CHANNELS - (count - len(others)), 0, len(others))
    return np.union1d(references, others[np.linspace(0, len(others), wanted, endpoint=False).astype(int)])
