"""What recorders, radio links and codecs do to a signal.

Each fault takes a (channels, samples) recording and a generator, and returns the recording. It works in
place unless it adds a channel.
"""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator
from scipy import ndimage

from diafuse.dsp.energy import frame_energy
from diafuse.dsp.short_time import analyse, synthesise
from diafuse.dsp.units import RATE, Floats, to_samples
from diafuse.simulate import mixing
from diafuse.simulate.sound_files import Encoding, read_audio, write_audio

GAIN_FRAME = 320  # samples: 20 ms
GAIN_RELEASE = 0.97  # of the tracked level, each frame: 13 dB a second
MOST_GAIN = 8.0  # 18 dB
SUPPRESSOR_HOP = 160  # samples: 10 ms, of a window twice as long
LATENCY = (0.001, 0.012)  # seconds that a radio link or a USB buffer adds
LATENCY_HOLDS = 90  # seconds between jumps, on average

POOR_OPUS = Encoding("ogg", "libopus", {"b": "16000", "compression_level": "0"})
STEREO_CODECS = (
    Encoding("mp4", "aac", {"b": "48000", "aac_coder": "fast"}),
    Encoding("mp3", "libmp3lame", {"b": "40000", "compression_level": "7"}),
    Encoding("ogg", "libopus", {"b": "32000", "compression_level": "0"}),
)
TELEPHONE_CODECS = (
    Encoding("wav", "pcm_mulaw", rate=8000),
    Encoding("wav", "g726", {"b": "24000"}, rate=8000),
    Encoding("ogg", "libopus", {"b": "8000", "compression_level": "0", "application": "voip"}, rate=8000),
)


def drift(recording: Floats, ppm: float) -> Floats:
    """The (1, samples) recording that a clock running `ppm` fast would have made."""
    return soxr.resample(recording[0], RATE, RATE * (1 + ppm * 1e-6))[None]


def automatic_gain(recording: Floats, rng: Generator) -> Floats:
    """Turn each channel down at once when it is loud, and slowly up when it is quiet."""
    for channel in recording:
        level = _frame_levels(channel)
        release = np.arange(len(level)) * np.log(GAIN_RELEASE)
        tracked = np.exp(np.maximum.accumulate(np.log(level) - release) + release)
        _apply_gains(channel, np.minimum(np.percentile(level, 95) / tracked, MOST_GAIN))
    return recording


def noise_gate(recording: Floats, rng: Generator) -> Floats:
    """Turn each channel down by 20 to 80 dB, from 0.1 to 0.4 s after it falls well under its loud frames."""
    for channel in recording:
        level = _frame_levels(channel)
        floor, loud = np.percentile(level, [10, 95])
        threshold = loud * (floor / loud) ** rng.uniform(0.45, 0.75)
        hold = int(rng.integers(5, 21))
        opened = ndimage.maximum_filter1d(level, hold, origin=(hold - 1) // 2) > threshold
        _apply_gains(channel, np.where(opened, 1, mixing.gain(-rng.uniform(20, 80))))
    return recording


def noise_suppression(recording: Floats, rng: Generator) -> Floats:
    """Spectral subtraction on each channel alone: the gain of a bin is max(1 - a N / |X|², floor)."""
    hop = SUPPRESSOR_HOP
    taper = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    excess, floor = rng.uniform(2, 8), mixing.gain(-rng.uniform(12, 35))
    for channel in recording:
        frames = len(channel) // hop - 1
        sample = analyse(channel[None], taper, slice(None, None, max(frames // 2000, 1)))[:, 0]
        noise = excess * np.percentile(np.abs(sample) ** 2, 25, axis=1, keepdims=True).astype(np.float32)
        tail: Floats = np.zeros(hop, np.float32)
        for first in range(0, frames, 512):  # a sample is overwritten once both its frames are read
            spectra = analyse(channel[None], taper, slice(first, first + 512))[:, 0]
            spectra *= np.maximum(1 - noise / (np.abs(spectra) ** 2 + 1e-20), floor)
            block = synthesise(spectra, taper, np.arange(spectra.shape[1]), spectra.shape[1])
            block[:hop] += tail
            channel[first * hop :][: len(block) - hop], tail = block[:-hop], block[-hop:]
    return recording


def clipping(recording: Floats, rng: Generator) -> Floats:
    """Overload the converter, so that from 1% to a third of the samples are clipped."""
    share = np.exp(rng.uniform(np.log(0.01), np.log(0.33)))
    limit = float(np.quantile(np.abs(recording[:, ::97]), 1 - share))
    return np.clip(recording, -limit, limit, out=recording)


def jumping_latency(recording: Floats, rng: Generator) -> Floats:
    """Make each channel but the first late, by an amount that jumps at least once."""
    samples = recording.shape[1]
    for channel in recording[1:]:
        jumps = rng.uniform(0.1, 0.9, 1 + rng.poisson(samples / RATE / LATENCY_HOLDS)) * samples
        for stop, start in pairwise([samples, *np.sort(jumps.astype(int))[::-1], to_samples(LATENCY[1])]):
            late = to_samples(rng.uniform(*LATENCY))
            channel[start:stop] = channel[start - late : stop - late]
    return recording


def leakage(recording: Floats, rng: Generator) -> Floats:
    """Electrical crosstalk: each channel holds its neighbour, undelayed, 8 to 30 dB down, often inverted."""
    coupling = mixing.gain(-rng.uniform(8, 30)) * (-1 if rng.random() < 0.7 else 1)
    for _, block in mixing.blocks(recording):
        block += coupling * np.roll(block, 1, axis=0)
    return recording


def opus(recording: Floats, rng: Generator) -> Floats:
    """Pass each channel through Opus at a low bit rate, as on a poor connection."""
    for channel in recording:
        _transcode(channel[None], POOR_OPUS)
    return recording


def joint_stereo(recording: Floats, rng: Generator) -> Floats:
    """Pass pairs of channels through AAC, MP3 or Opus. One channel is first copied to both sides."""
    if len(recording) == 1:
        recording = mixing.with_channel(recording)
        recording[1] = recording[0]
        mixing.add_hiss(
            recording, rng, float(mixing.levels(recording)[0]) * mixing.gain(-rng.uniform(35, 55))
        )
    encoding = STEREO_CODECS[rng.integers(len(STEREO_CODECS))]
    for left in range(0, len(recording), 2):
        _transcode(recording[left : left + 2], encoding)
    return recording


def telephone(recording: Floats, rng: Generator) -> Floats:
    """Send each channel down a line of 300 to 3400 Hz: G.711, G.726 or narrow-band Opus."""
    encoding = TELEPHONE_CODECS[rng.integers(len(TELEPHONE_CODECS))]
    for channel in recording:
        line = mixing.silence(1, len(channel))
        mixing.add_filtered(line, channel, mixing.band_pass(300, 3400))
        _transcode(line, encoding)
        channel[:] = line[0]
    return recording


def noise_channel(recording: Floats, rng: Generator) -> Floats:
    """Add a channel of steady noise, up to 30 dB under the first."""
    recording = mixing.with_channel(recording)
    level = float(mixing.levels(recording[:1])[0]) * mixing.gain(-rng.uniform(0, 30))
    mixing.add_noise(recording[-1:], rng, np.ones((1, 1, 1), np.float32), mixing.noise_colour(rng), level)
    return recording


def delayed_copy(recording: Floats, rng: Generator) -> Floats:
    """Add a channel that is the first again, 0.2 to 40 ms late and up to 25 dB down, with its own hiss."""
    recording = mixing.with_channel(recording)
    late = to_samples(np.exp(rng.uniform(np.log(0.0002), np.log(0.04))))
    np.multiply(recording[0, :-late], mixing.gain(-rng.uniform(0, 25)), out=recording[-1, late:])
    copy = recording[-1:]
    mixing.add_hiss(copy, rng, float(mixing.levels(copy)[0]) * mixing.gain(-rng.uniform(25, 60)))
    return recording


def wandering_echo(recording: Floats, rng: Generator) -> Floats:
    """Add a channel that is the first through an echo path, which moves among a few whoever is speaking."""
    recording = mixing.with_channel(recording)
    taps, hop = to_samples(rng.uniform(0.02, 0.15)), to_samples(np.exp(rng.uniform(np.log(0.7), np.log(15))))
    paths = rng.standard_normal((rng.integers(3, 9), 1, taps)) * np.exp(-np.linspace(0, 5, taps))
    paths = (paths / np.linalg.norm(paths, axis=2, keepdims=True)).astype(np.float32)
    fade = np.bartlett(2 * hop + 1)[:-1].astype(np.float32)
    for start in range(-hop, recording.shape[1], hop):
        span = recording[0, max(start, 0) : start + 2 * hop]
        faded = span * fade[max(-start, 0) :][: len(span)]
        mixing.add(recording[-1:], max(start, 0), mixing.convolve(faded, rng.choice(paths)))
    return recording


def _frame_levels(channel: Floats) -> Floats:
    return np.sqrt(frame_energy(channel, GAIN_FRAME) / GAIN_FRAME) + 1e-9


def _apply_gains(channel: Floats, gains: Floats) -> None:
    frame = np.arange(len(gains), dtype=float)
    for start, block in mixing.blocks(channel):
        block *= np.interp((start + np.arange(len(block))) / GAIN_FRAME, frame, gains)


def _transcode(audio: Floats, encoding: Encoding) -> None:
    """Encode and decode (channels, samples) within ±1, in place."""
    with tempfile.TemporaryDirectory() as scratch:
        write_audio(coded := Path(scratch, f"coded.{encoding.container}"), audio, encoding)
        decoded = read_audio(coded)[:, : audio.shape[1]]
    audio[:, : decoded.shape[1]] = decoded
