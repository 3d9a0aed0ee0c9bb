"""Each speaker's track, at the rate and level of their reference microphone.

Separation works at 16 kHz. What the microphone holds above 8 kHz is added back, turned down as far as
separation turned down the octave below.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, repeat

import numpy as np
import soxr

from diafuse.audio.originals import Original
from diafuse.dsp.energy import frame_energy
from diafuse.dsp.units import RATE, Bools, Floats
from diafuse.separation.frames import HOP, envelope

CHUNK_SECONDS = 16  # rendered at once
MARGIN_SECONDS = 1  # on each side, for the resampler; whole seconds start on a sample at every rate
LEVEL_STEP = RATE // 100  # samples, for each gain of the high band


@dataclass(frozen=True)
class SpeakerTrack:
    """How to render one speaker's track."""

    microphone: Original
    span: range  # the samples that were diarized; the track is silent before them, and ends with them
    kept: Bools  # (frames,), counted from the span's start
    floor: float  # the microphone's gain outside those frames
    scale: float | None  # from the separated signal to the microphone's level; None if it is not needed

    def render(self, second: int, separated: Floats) -> Floats:
        """The chunk that starts at `second`, given the separated signal there with its margins."""
        rate = self.microphone.rate
        first, margin = (second - MARGIN_SECONDS) * rate, MARGIN_SECONDS * rate
        samples, step = (CHUNK_SECONDS + 2 * MARGIN_SECONDS) * rate, RATE / HOP / rate
        gate = envelope(self.kept, (first - self.span.start) * step, step, samples)
        audio = gate
        if self.floor or gate.any():
            audio = self.microphone.read(first, first + samples)
            if self.scale is None or not gate.any():
                audio *= self.floor + (1 - self.floor) * gate if self.floor < 1 else 1
            else:
                full = _full_band(separated * self.scale, audio, rate)
                audio = full * (gate > 0) + self.floor * (1 - gate) * audio
        audio[: max(self.span.start - first, 0)] = 0
        return audio[margin : max(min(self.span.stop - first, samples - margin), 0)]


def chunks(blocks: Iterable[Floats], speakers: int, lead: int) -> Iterator[tuple[int, Floats]]:
    """Blocks that start at sample `lead`, cut anew, and followed by silence for ever.

    Yields each chunk's second, and (speakers, samples) with its margins.
    """
    silence: Floats = np.zeros((speakers, RATE), np.float32)
    seconds, rest = divmod(lead, RATE)
    stream = chain(repeat(silence, seconds + MARGIN_SECONDS), [silence[:, :rest]], blocks, repeat(silence))
    size, held = (CHUNK_SECONDS + 2 * MARGIN_SECONDS) * RATE, [silence[:, :0]]
    for second in count(0, CHUNK_SECONDS):
        while sum(part.shape[1] for part in held) < size:
            held.append(next(stream))
        joined = np.hstack(held)
        yield second, joined[:, :size]
        held = [joined[:, CHUNK_SECONDS * RATE :]]


def _full_band(separated: Floats, microphone: Floats, rate: int) -> Floats:
    """g x + up(y - g down(x)) at `rate`, for the microphone x, the separated y and the high band's gain g."""
    if rate <= RATE:
        return separated if rate == RATE else soxr.resample(separated, RATE, rate)
    low = soxr.resample(microphone, rate, RATE)
    gains = np.sqrt(_treble(separated) / (_treble(low) + 1e-30)).clip(max=1)

    def at(samples: int) -> Floats:
        steps = np.linspace(-0.5, len(gains) - 0.5, samples, endpoint=False)
        return np.interp(steps, np.arange(len(gains)), gains).astype(np.float32)

    return at(len(microphone)) * microphone + soxr.resample(separated - at(len(low)) * low, RATE, rate)


def _treble(audio: Floats) -> Floats:
    """The energy in about the top octave, over three steps: (samples,) -> (steps,)."""
    return np.convolve(frame_energy(np.diff(np.pad(audio, 2), 4), LEVEL_STEP), [1, 2, 1], "same")
