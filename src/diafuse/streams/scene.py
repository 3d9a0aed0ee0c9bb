"""A recording with what a first glance at it tells: how to mix it, and how to whiten its spectrum."""

from dataclasses import dataclass

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.parallel import parallel_map
from diafuse.spatial.directions import directions, narrow, scatter, whitener
from diafuse.spatial.stft import energy_of, salience, stft
from diafuse.streams.base import Block
from diafuse.units import FRAME, Complexes, Floats, Ints

GLANCES = 48  # excerpts, spread evenly over the recording
GLANCE_FRAMES = 30  # about a second each
GLANCES_AT_ONCE = 12  # enough to hold a pause, from which the noise floor is taken


@dataclass(frozen=True)
class Scene:
    """A recording, ready to be read in blocks."""

    recording: Audio
    mix: Floats  # (channels,), each channel's signed share of the mono signal
    whitener: Complexes  # (bins, channels, channels)

    @property
    def frames(self) -> int:
        return -(-self.recording.samples // FRAME)

    def block(self, start: int, stop: int) -> Block:
        """The audio between two samples."""
        audio = self.recording.read(start, stop)
        return Block(audio, self.mix @ audio)

    def listen(self, audio: Floats) -> tuple[Complexes, Floats, Floats]:
        """Whitened directions (bins, channels, frames), with their onset and loudness (bins, frames)."""
        spectrum = stft(narrow(audio))
        return directions(self.whitener @ spectrum), *salience(energy_of(spectrum))


def survey(recording: Audio, threads: int | None) -> Scene:
    """Glance at a recording."""
    if recording.channel_count == 1:  # nothing to mix or to whiten
        return Scene(recording, np.ones(1, np.float32), np.ones((1, 1, 1), np.complex64))
    length = GLANCE_FRAMES * FRAME

    def glance(starts: Ints) -> tuple[Floats, Complexes]:
        audio = np.hstack([recording.read(start, start + length) for start in starts.tolist()])
        spectrum = stft(narrow(audio))
        _, loudness = salience(energy_of(spectrum))
        return audio @ audio.T, scatter(directions(spectrum), loudness)

    count = min(GLANCES, recording.samples // length + 1)
    starts = np.linspace(0, max(recording.samples - length, 0), count).astype(int)
    groups = np.array_split(starts, -(-count // GLANCES_AT_ONCE))
    products, scatters = (
        np.sum(parts, axis=0) for parts in zip(*parallel_map(glance, groups, threads), strict=True)
    )
    return Scene(recording, _polarities(products) / len(products), whitener(scatters))


def _polarities(products: Floats) -> Floats:
    """From the channels' inner products, the sign that keeps each from cancelling the others in their sum."""
    loudest = np.linalg.eigh(products)[1][:, -1]
    return np.where(loudest * loudest[0] < 0, -1, 1).astype(np.float32)
