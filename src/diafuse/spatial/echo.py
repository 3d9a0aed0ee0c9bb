"""Taking a loudspeaker's echo out of the room's microphones, given what the loudspeaker played."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.energy import frame_energy
from diafuse.dsp.excerpts import spread
from diafuse.dsp.features import HOP
from diafuse.dsp.fourier import fast_size, rfft
from diafuse.dsp.units import RATE, Floats

SEGMENT = 2**15  # samples (2 s) in each excerpt that the echo's path is learnt from
SEGMENTS = 100  # at most
TAPS = RATE  # a second: the sound card's delay, then the room's reverberation
PASSES = 3  # of reweighting, which discounts the times and frequencies where the room talks too
SMOOTHING_BINS = 128  # 62 Hz
LEAST_PEAK = 12.0  # the direct path over the RMS of all taps; chance alone reaches about 5

TAIL_STEPS, TAIL_DECAY = 40, 0.8  # what is left of an echo dies by 1 dB every 10 ms
HEADROOM = 4.0  # sound under this many times the expected leftover is taken for leftover
LEAST_LEFTOVER = 5e-4  # of the echo's own energy (-33 dB); no cancellation is trusted further
NOISE_STEPS = 40  # of the room's quietest sound, looped to stand in for leftover
BLOCK = 40 * NOISE_STEPS * HOP  # samples (16 s) cleaned at once
MARGIN = 4 * HOP  # on each side of a block, for smoothing
KEPT_BLOCKS = 24


@dataclass(frozen=True)
class WithoutEcho:
    """Microphones less a feed's echo: its linear part is subtracted, and what is left of it replaced.

    The replacement is the room's own noise, since a segmenter takes gaps in noise for speech.
    """

    room: Audio
    feed: Audio  # its first channel is what was played
    paths: Floats  # (channels, TAPS)
    delay: int  # samples, of the direct path
    leftover: float  # the usual energy left in the room's channels, over the feed's
    noise: Floats  # (channels, samples)

    @property
    def samples(self) -> int:
        return self.room.samples

    @property
    def channel_count(self) -> int:
        return self.room.channel_count

    def read(self, start: int, stop: int) -> Floats:
        blocks = range(start // BLOCK, stop // BLOCK + 1)
        parts = [self._block(n)[:, max(start - n * BLOCK, 0) : stop - n * BLOCK] for n in blocks]
        return np.hstack(parts)

    @cached_property
    def _block(self) -> Callable[[int], Floats]:
        """Each block of clean audio. The latest are kept, as every stage reads them."""
        return lru_cache(KEPT_BLOCKS)(lambda block: self.clean(block * BLOCK, (block + 1) * BLOCK))

    def clean(self, start: int, stop: int) -> Floats:
        """The same as `read`, worked out afresh, as audio that is still growing needs."""
        first = start // HOP * HOP - MARGIN
        residual, left, played = self.cancel(first, -(-stop // HOP) * HOP + MARGIN)
        gains = np.clip(1 - HEADROOM * self.leftover * played / (left + 1e-12), 0, 1).astype(np.float32)
        gains = (gains[:-1, None] + np.diff(gains)[:, None] * np.arange(HOP, dtype=np.float32) / HOP).ravel()
        gains = gains[start - first - HOP // 2 :][: stop - start]
        noise = self.noise[:, np.arange(start, stop) % self.noise.shape[1]]
        return residual[:, start - first : stop - first] * gains + noise * np.sqrt((1 - gains**2).clip(0))

    def cancel(self, first: int, last: int) -> tuple[Floats, Floats, Floats]:
        """The room less the linear echo; then, every HOP, its energy and that of the feed's dying tail."""
        lead = TAPS + TAIL_STEPS * HOP
        feed = self.feed.read(first - lead, last)[0]
        size = fast_size(len(feed))
        echo = np.fft.irfft(rfft(feed, size) * rfft(self.paths, size), size)[:, lead : len(feed)]
        residual = self.room.read(first, last) - echo
        played = _energy(feed[None, TAPS - self.delay : len(feed) - self.delay])
        tail = np.convolve(played, TAIL_DECAY ** np.arange(TAIL_STEPS + 1), "valid")
        return residual, np.convolve(_energy(residual), np.ones(5) / 5, "same"), tail


def without_echo(room: Audio, feed: Audio) -> Audio:
    """The room without the feed's echo, or as it is if it has none."""
    count = min(SEGMENTS, 2 * room.samples // SEGMENT + 1)
    starts = spread(room.samples, count, SEGMENT).tolist()
    taper = np.hanning(SEGMENT).astype(np.float32)
    played = rfft(np.stack([feed.read(s, s + SEGMENT)[:1] for s in starts]) * taper)
    heard = rfft(np.stack([room.read(s, s + SEGMENT) for s in starts]) * taper)

    # Least squares at each frequency, weighted by the inverse of what the last pass left unexplained.
    cross, power, residual = heard * played.conj(), np.square(np.abs(played)), heard
    for _ in range(PASSES):
        unexplained = _smooth(np.square(np.abs(residual)))
        weights = 1 / (unexplained + 1e-4 * unexplained.mean(axis=0) + 1e-12)
        excited = (weights * power).sum(axis=0)
        paths = np.fft.irfft((weights * cross).sum(axis=0) / (excited + count / 10))[:, :TAPS]
        strength = np.abs(paths).max(axis=0)
        if strength.max() <= LEAST_PEAK * np.sqrt(np.square(strength).mean()):
            return room
        residual = heard - played * rfft(paths, SEGMENT)

    linear = WithoutEcho(room, feed, paths, int(strength.argmax()), 0.0, np.empty(0))
    excerpts = [linear.cancel(s, s + 5 * NOISE_STEPS * HOP) for s in starts[:: count // 40 + 1]]
    rest, left, tail = (np.hstack(parts) for parts in zip(*excerpts, strict=True))
    stretches = left.reshape(-1, NOISE_STEPS).mean(axis=1)
    noise = np.split(rest, len(stretches), axis=1)[stretches.argmin()].copy()
    loud = tail >= 0.1 * np.percentile(tail, 98)
    leftover = np.percentile((left[loud] - stretches.min()).clip(0) / (tail[loud] + 1e-12), 25)
    return replace(
        linear, leftover=float(max(leftover, LEAST_LEFTOVER * np.square(paths).sum())), noise=noise
    )


def _energy(audio: Floats) -> Floats:
    """Every HOP, over all channels: (channels, steps * HOP) -> (steps,)."""
    return frame_energy(audio, HOP).sum(axis=0)


def _smooth(power: Floats) -> Floats:
    """Each bin's band mean: (..., bins) -> (..., bins)."""
    bands = power[..., :-1].reshape(*power.shape[:-1], -1, SMOOTHING_BINS).mean(axis=-1)
    return bands[..., np.minimum(np.arange(power.shape[-1]) // SMOOTHING_BINS, bands.shape[-1] - 1)]
