"""What a recording teaches about its microphones: how to mix them, and how to whiten their spectrum."""

from dataclasses import dataclass

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.excerpts import spread
from diafuse.dsp.stft import energy_of, salience, stft
from diafuse.dsp.units import FRAME, RATE, Complexes, Floats, Ints
from diafuse.runtime import Runtime
from diafuse.spatial.directions import directions, impute, narrow, scatter, whitener

EXCERPTS = 48  # spread evenly over the recording
EXCERPT_FRAMES = 30  # about a second each
EXCERPTS_AT_ONCE = 12  # enough to hold a pause, from which the noise floor is taken


@dataclass(frozen=True)
class Block:
    """A stretch of a recording at 16 kHz."""

    audio: Floats  # (channels, samples)
    mono: Floats  # (samples,), the mix that the networks are given
    start: float = 0.0  # of the first sample, in seconds on the result's clock


@dataclass(frozen=True)
class Frontend:
    """Fitted on some audio, and then applied to any block from the same microphones."""

    mix: Floats  # (channels,), each channel's signed share of the mono signal
    whitener: Complexes  # (bins, channels, channels)
    origin: float = 0.0  # of the audio's sample 0, in seconds on the result's clock

    def apply(self, samples: Floats, first: int = 0) -> Block:
        """(channels, samples) from sample `first` on, with their mix."""
        return Block(samples, self.mix @ samples, self.origin + first / RATE)

    def directions(self, samples: Floats) -> tuple[Complexes, Floats, Floats]:
        """Whitened directions (bins, channels, frames), with their onset and loudness (bins, frames)."""
        spectrum = impute(stft(narrow(samples)))
        return directions(self.whitener @ spectrum), *salience(energy_of(spectrum))


def fit(audio: Audio, runtime: Runtime, origin: float = 0.0) -> Frontend:
    """The frontend for some channels, from excerpts of them."""
    if audio.channel_count == 1:  # nothing to mix or to whiten
        return Frontend(np.ones(1, np.float32), np.ones((1, 1, 1), np.complex64), origin)
    length = EXCERPT_FRAMES * FRAME

    def statistics(starts: Ints) -> tuple[Floats, Complexes]:
        samples = np.hstack([audio.read(start, start + length) for start in starts.tolist()])
        spectrum = stft(narrow(samples))
        _, loudness = salience(energy_of(spectrum))
        return samples @ samples.T, scatter(directions(spectrum), loudness)

    count = min(EXCERPTS, audio.samples // length + 1)
    starts = spread(audio.samples, count, length)
    parts = runtime.map(statistics, np.array_split(starts, -(-count // EXCERPTS_AT_ONCE)))
    products, scatters = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
    return Frontend(_polarities(products) / len(products), whitener(scatters), origin)


def _polarities(products: Floats) -> Floats:
    """From the channels' inner products, the sign that keeps each from cancelling the others in their sum."""
    loudest = np.linalg.eigh(products)[1][:, -1]
    return np.where(loudest * loudest[0] < 0, -1, 1).astype(np.float32)
