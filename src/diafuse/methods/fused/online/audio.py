"""The audio that a stream leaves behind: its last minute, and that of each remembered segment."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from diafuse.audio.channels import LOUD_POWER
from diafuse.audio.protocol import Audio
from diafuse.dsp.stft import LEAD_FRAMES
from diafuse.dsp.units import FRAME, Floats, Ints
from diafuse.spatial.channel_groups import Channels
from diafuse.spatial.echo import WithoutEcho

CHUNK_FRAMES = 15  # half a second is kept or forgotten at once
CHUNK = CHUNK_FRAMES * FRAME
RECENT_CHUNKS = 120
LOUD_SHARE = 0.03  # of the loudest chunks' power; a chunk above it holds speech
DEAF_SHARE = 1e-3  # of the loudest channel's power; a channel under it has missed that speech
ALONE_SHARE = 0.1  # likewise; if all the others are under it, the loudest cannot be done without
COPY_SPREAD = 1e-3  # of the log ratio of two channels' powers; separate microphones vary far more


class KeptAudio:
    """An `Audio` that grows at its end and forgets. What it has forgotten reads as silence."""

    def __init__(self, channels: int) -> None:
        self.channel_count, self.samples = channels, 0
        self.gain = 1.0  # applied on reading
        self._chunks: dict[int, Floats] = {}
        self._powers: dict[int, Floats] = {}  # (channels,) each

    def append(self, samples: Floats) -> None:
        """(channels, samples)."""
        start, self.samples = self.samples, self.samples + samples.shape[1]
        for index, inside, outside in _overlaps(start, self.samples):
            chunk = self._chunks.setdefault(index, np.zeros((self.channel_count, CHUNK), np.float32))
            chunk[:, inside] = samples[:, outside]
            self._powers[index] = chunk[:, : inside.stop].var(axis=1)

    def read(self, start: int, stop: int) -> Floats:
        audio = np.zeros((self.channel_count, stop - start), np.float32)
        for index, inside, outside in _overlaps(start, stop):
            if index in self._chunks:
                np.multiply(self._chunks[index][:, inside], self.gain, out=audio[:, outside])
        return audio

    def keep(self, spans: Ints) -> None:
        """Forget all but the recent past and some spans, (spans, 2) in frames."""
        limits = (spans + np.array([-LEAD_FRAMES, 1])) // CHUNK_FRAMES
        wanted = {index for first, last in limits.tolist() for index in range(first, last + 1)}
        for index in self._chunks.keys() - wanted:
            if index < self.samples // CHUNK - RECENT_CHUNKS:
                del self._chunks[index], self._powers[index]

    def packed(self) -> KeptAudio:
        """What is kept, end to end."""
        audio = KeptAudio(self.channel_count)
        audio._chunks, audio.gain = dict(enumerate(self._chunks.values())), self.gain
        audio.samples = len(self._chunks) * CHUNK - -self.samples % CHUNK
        return audio

    def ideal_gain(self) -> float:
        """What brings the loudest channel to the level of a recording's."""
        loud = np.percentile([power.max() for power in self._powers.values()], 99)
        return float(np.sqrt(LOUD_POWER / max(loud, 1e-12)))

    def working(self, rows: tuple[int, ...]) -> tuple[int, ...]:
        """Of one room's channels, those that miss no speech, and any that have some which those lack.

        One that goes dead is left out of the past as well, so that nobody seems to have moved. So is
        a copy, as when one microphone is offered as stereo.
        """
        power = np.stack(list(self._powers.values()), axis=1)[list(rows)]
        loudest = power.max(axis=0)
        speech = loudest > LOUD_SHARE * np.percentile(loudest, 99)
        shares = power[:, speech] / loudest[speech]
        heard, working = shares > ALONE_SHARE, (shares > DEAF_SHARE).all(axis=1)
        working |= (shares[:, ~heard[working].any(axis=0)] == 1).any(axis=1)
        levels = np.log(power + 1e-20)
        copies = np.tril((levels[:, None] - levels).std(axis=2) < COPY_SPREAD, -1) & working
        return tuple(compress(rows, working & ~copies.any(axis=1)))


@dataclass(frozen=True)
class Cleaned:
    """A room without its echo, read with no cache, as the audio still grows."""

    echo: WithoutEcho

    @property
    def samples(self) -> int:
        return self.echo.samples

    @property
    def channel_count(self) -> int:
        return self.echo.channel_count

    def read(self, start: int, stop: int) -> Floats:
        return self.echo.clean(start, stop)


def rows_of(group: Audio) -> tuple[int, ...]:
    """The channels behind one of `channel_groups`."""
    if isinstance(group, WithoutEcho):
        return rows_of(group.room)
    return group.rows if isinstance(group, Channels) else tuple(range(group.channel_count))


def rebound(group: Audio, audio: Audio) -> Audio:
    """One of `channel_groups`, on other audio from the same microphones."""
    if isinstance(group, WithoutEcho):
        return Cleaned(replace(group, room=rebound(group.room, audio), feed=rebound(group.feed, audio)))
    return replace(group, whole=audio) if isinstance(group, Channels) else audio


def _overlaps(start: int, stop: int) -> list[tuple[int, slice, slice]]:
    """Each chunk that holds some of a span of samples, with where those lie in it and in the span."""
    indices = range(start // CHUNK, -(-stop // CHUNK)) if stop > start else ()
    parts = ((index, max(start, index * CHUNK), min(stop, (index + 1) * CHUNK)) for index in indices)
    return [(i, slice(a - i * CHUNK, b - i * CHUNK), slice(a - start, b - start)) for i, a, b in parts]
