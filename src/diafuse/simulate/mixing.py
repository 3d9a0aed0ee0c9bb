"""Adding sounds to a multichannel mix, in place and in blocks, so that a mix can be larger than memory."""

import tempfile
from collections.abc import Iterator

import numpy as np
from scipy import fft

from diafuse.audio.track import scratch_error
from diafuse.dsp.units import RATE, Floats

BLOCK = 2**15  # samples; longer than any response
CROSSFADE = 512  # samples between blocks of noise
MOST_IN_MEMORY = 2**26  # samples (256 MB); a larger mix lives in a scratch file
HERTZ = fft.rfftfreq(BLOCK, 1 / RATE).astype(np.float32)


def silence(channels: int, samples: int) -> Floats:
    """An empty mix."""
    if channels * samples <= MOST_IN_MEMORY:
        return np.zeros((channels, samples), np.float32)
    try:
        with tempfile.TemporaryFile() as scratch:
            for _ in range(0, samples, BLOCK):  # claim the space now: a full disk kills a mapping's process
                scratch.write(bytes(4 * channels * BLOCK))
            return np.memmap(scratch, np.float32, "r+", shape=(channels, samples))
    except OSError as error:
        raise scratch_error(error) from None


def with_channel(mix: Floats) -> Floats:
    """A copy of a mix with one more channel, which is silent."""
    wider = silence(len(mix) + 1, mix.shape[1])
    wider[:-1] = mix
    return wider


def blocks(mix: Floats) -> Iterator[tuple[int, Floats]]:
    """Each block's first sample, and a view of it."""
    return ((start, mix[..., start : start + BLOCK]) for start in range(0, mix.shape[-1], BLOCK))


def levels(mix: Floats) -> Floats:
    """Each channel's RMS: (channels, samples) -> (channels,)."""
    energy = np.sum([np.einsum("cn,cn->c", block, block) for _, block in blocks(mix)], axis=0)
    return np.sqrt(energy / mix.shape[1])


def gain(decibels: float) -> float:
    """Decibels as a factor on amplitude."""
    return float(10 ** (decibels / 20))


def add(mix: Floats, start: int, sound: Floats) -> None:
    """Add as much of a (channels, samples) sound as fits."""
    target = mix[:, start : start + sound.shape[1]]
    target += sound[:, : target.shape[1]]


def convolve(signal: Floats, response: Floats) -> Floats:
    """A (samples,) signal through a (channels, taps) response -> (channels, samples + taps - 1)."""
    length = len(signal) + response.shape[1] - 1
    size = fft.next_fast_len(length, real=True)
    return fft.irfft(fft.rfft(signal, size) * fft.rfft(response, size), size)[:, :length]


def add_filtered(mix: Floats, signal: Floats, response: Floats) -> None:
    """Add a signal as long as the mix through a response."""
    for start, block in blocks(signal):
        add(mix, start, convolve(block, response))


def band_pass(low_hz: float, high_hz: float) -> Floats:
    """The response of a microphone or a line with second-order edges: (1, taps)."""
    s = 1j * HERTZ[::64]
    low, high = s / low_hz, s / high_hz
    shape = low**2 / (low**2 + 2**0.5 * low + 1) / (high**2 + 2**0.5 * high + 1)
    return fft.irfft(shape).astype(np.float32)[None]


def noise_colour(rng: np.random.Generator) -> Floats:
    """A random spectrum over HERTZ, from a rumble to nearly pink, with a few broad resonances."""
    bumps = np.interp(np.log1p(HERTZ / 100), np.linspace(0, 4.4, 10), rng.normal(0, 0.3, 10))
    slope = (1 + (HERTZ / rng.uniform(80, 400)) ** 2) ** -rng.uniform(0.25, 0.55)
    return (slope * np.exp(bumps) * HERTZ / (HERTZ + 40)).astype(np.float32)


def add_noise(mix: Floats, rng: np.random.Generator, responses: Floats, colour: Floats, level: float) -> None:
    """Add steady noise at an RMS `level`, from sources with (sources, channels, taps) responses."""
    paths = fft.rfft(responses, BLOCK) * colour
    paths *= level / np.sqrt(2 * np.mean(np.sum(np.abs(paths) ** 2, axis=0)))
    fade = np.sin(np.linspace(0, np.pi / 2, CROSSFADE, dtype=np.float32))
    for start in range(0, mix.shape[1], BLOCK - CROSSFADE):
        white = rng.standard_normal((len(paths), 2 * len(HERTZ)), np.float32).view(np.complex64)
        noise = fft.irfft(sum(map(np.multiply, paths, white, strict=True)), norm="ortho")
        noise[:, :CROSSFADE] *= fade
        noise[:, -CROSSFADE:] *= fade[::-1]
        add(mix, start, noise)


def add_hiss(mix: Floats, rng: np.random.Generator, level: float) -> None:
    """Add each microphone's own white noise, at an RMS `level`."""
    for _, block in blocks(mix):
        block += (rng.random(block.shape, np.float32) - 0.5) * (level * 12**0.5)


def knock(rng: np.random.Generator) -> Floats:
    """A door, a cup, some taps of a pen or a rustle: ringing modes and a burst of noise, at unit RMS."""
    seconds = np.arange(int(rng.uniform(0.08, 0.7) * RATE)) / RATE
    modes = np.sin(2 * np.pi * np.exp(rng.uniform(np.log(70), np.log(5000), (5, 1))) * seconds)
    burst = rng.uniform(0, 1, 5) @ modes + rng.uniform(0, 2) * rng.standard_normal(len(seconds))
    sound = np.tile(burst * np.exp(-rng.uniform(3, 12) * seconds / seconds[-1]), rng.integers(1, 4))
    return (sound / sound.std()).astype(np.float32)
