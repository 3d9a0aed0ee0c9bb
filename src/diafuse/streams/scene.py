"""A recording with what a first glance at it tells: how to mix it, and how to whiten its spectrum."""

from dataclasses import dataclass

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.spatial.directions import directions, narrow, scatter, whitener
from diafuse.spatial.stft import energy_of, salience, stft
from diafuse.streams.base import Block
from diafuse.units import FRAME, Complexes, Floats

GLANCES = 48  # excerpts, spread evenly over the recording
GLANCE_FRAMES = 30  # about a second each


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


def survey(recording: Audio) -> Scene:
    """Glance at a recording."""
    length = GLANCE_FRAMES * FRAME
    count = min(GLANCES, recording.samples // length + 1)
    starts = np.linspace(0, max(recording.samples - length, 0), count).astype(int).tolist()
    audio = np.hstack([recording.read(start, start + length) for start in starts])
    spectrum = stft(narrow(audio))
    _, loudness = salience(energy_of(spectrum))
    return Scene(
        recording, _polarities(audio) / len(audio), whitener(scatter(directions(spectrum), loudness))
    )


def _polarities(audio: Floats) -> Floats:
    """The sign for each channel that keeps it from cancelling the others in their sum."""
    loudest = np.linalg.eigh(audio @ audio.T)[1][:, -1]
    return np.where(loudest * loudest[0] < 0, -1, 1).astype(np.float32)
