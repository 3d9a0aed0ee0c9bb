"""What recorders do to a signal: clock drift, automatic gain and lossy coding."""

import tempfile
from pathlib import Path

import numpy as np
import soxr

from diafuse.dsp.units import RATE, Floats
from diafuse.simulate import mixing
from diafuse.simulate.sound_files import read_audio, write_audio

GAIN_FRAME = 320  # samples: 20 ms
GAIN_RELEASE = 0.97  # of the tracked level, each frame: 13 dB a second
MOST_GAIN = 8.0  # 18 dB


def drift(recording: Floats, ppm: float) -> Floats:
    """The (1, samples) recording that a clock running `ppm` fast would have made."""
    return soxr.resample(recording[0], RATE, RATE * (1 + ppm * 1e-6))[None]


def automatic_gain(recording: Floats) -> None:
    """Turn each channel down at once when it is loud and slowly up when it is quiet, in place."""
    for channel in recording:
        frames = channel[: len(channel) // GAIN_FRAME * GAIN_FRAME].reshape(-1, GAIN_FRAME)
        level = np.sqrt(np.einsum("tn,tn->t", frames, frames) / GAIN_FRAME) + 1e-9
        release = np.arange(len(level)) * np.log(GAIN_RELEASE)
        tracked = np.exp(np.maximum.accumulate(np.log(level) - release) + release)
        gains = np.minimum(np.percentile(level, 95) / tracked, MOST_GAIN)
        frame = np.arange(len(gains), dtype=float)
        for start, block in mixing.blocks(channel):
            block *= np.interp((start + np.arange(len(block))) / GAIN_FRAME, frame, gains)


def lossy_codec(recording: Floats) -> None:
    """Pass each channel through Opus at a low bit rate, in place. Samples must lie within ±1."""
    with tempfile.TemporaryDirectory() as scratch:
        for channel in recording:
            write_audio(coded := Path(scratch, "channel.opus"), channel[None])
            heard = read_audio(coded)[0, : len(channel)]
            channel[: len(heard)] = heard
