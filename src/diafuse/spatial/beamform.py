"""Filter-and-sum beamforming in BeamformIt's manner: many microphones in, one clearer channel out."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.audio.recording import Recording
from diafuse.dsp.delays import MAX_LAG
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import RATE, Complexes, Floats
from diafuse.files import AnyPath, atomic_write
from diafuse.runtime import QUIET, Runtime
from diafuse.spatial.steering import BLOCK, SCROLL, WINDOW, Steering

FFT_SIZE = 8192  # the next power of two above WINDOW
FRACTIONS = 32  # steps into which a delay of one sample is divided
MARGIN = MAX_LAG + 1  # samples read beyond a block, for the longest delay
LOWEST_BIN = 64  # 125 Hz; the rumble below it says nothing of a channel's worth
CHANCE = 0.02  # the correlation of unrelated channels; none counts for less, so chance eliminates nobody
ADAPTATION = 0.05  # how far the weights move towards each frame's shares
BAD_RATIO = 10  # a channel with this many times less than an even share is left out of the frame
PADDING = 10  # rows that BeamformIt adds to the end of its .del file


def beamform(recording: Recording, steering: Steering, runtime: Runtime = QUIET) -> Iterator[Floats]:
    """Align, weigh and sum the channels, on the reference channel's clock.

    Yields consecutive blocks of (samples,) at 16 kHz, as long together as the recording.
    """
    frames = len(steering.delays)
    if not frames:
        return
    weights = np.full(recording.channel_count, 1 / recording.channel_count)
    tail: Floats = np.zeros(SCROLL, np.float32)
    for first in range(-1, frames, BLOCK):  # frame -1 fills in under the rising half of frame 0
        runtime.progress("beamforming", max(first, 0) / frames)
        rows = np.arange(first, min(first + BLOCK, frames)).clip(0)
        audio = recording.read(first * SCROLL - MARGIN, (first + len(rows) + 1) * SCROLL + MARGIN)
        spectra = align(audio * steering.gains[:, None], steering.delays[rows])
        used, weights = adapt(weights, shares(spectra), steering.noisy[rows])
        summed = np.fft.irfft(np.matmul(used[:, None, :], spectra.view(np.float32))[:, 0].view(np.complex64))
        block = summed[:, :SCROLL] + np.vstack([tail, summed[:-1, SCROLL:WINDOW]])
        tail = summed[-1, SCROLL:WINDOW]
        yield block.ravel()[max(-first, 0) * SCROLL : recording.samples - first * SCROLL]
    runtime.progress("beamforming", 1.0)


def align(audio: Floats, delays: Floats) -> Complexes:
    """The spectra of triangular windows, each channel moved earlier by its delay.

    The audio begins MARGIN before the first frame.
    (channels, samples), (frames, channels) -> (frames, channels, bins).
    """
    whole, fraction = np.divmod(np.rint(delays * FRACTIONS).astype(int), FRACTIONS)
    starts = MARGIN + SCROLL * np.arange(len(delays))[:, None] + whole
    windows = sliding_window_view(audio, WINDOW, axis=1)[np.arange(len(audio)), starts]
    windows *= _triangle()
    spectra = rfft(windows, FFT_SIZE)
    spectra *= _advances()[fraction]
    return spectra


def shares(spectra: Complexes) -> Floats:
    """Each aligned channel's part in the correlation of all pairs.

    (frames, channels, bins) -> (frames, channels).
    """
    parts = spectra[:, :, LOWEST_BIN:].view(np.float32)
    products = (parts @ parts.swapaxes(1, 2)).astype(float)
    norms = np.sqrt(products.diagonal(axis1=1, axis2=2)) + np.finfo(np.float32).tiny
    correlations = np.maximum(products / (norms[:, :, None] * norms[:, None, :]), CHANCE)
    sums = (correlations * (1 - np.eye(spectra.shape[1]))).sum(axis=2) + np.finfo(float).tiny
    return sums / sums.sum(axis=1, keepdims=True)


def adapt(weights: Floats, shares: Floats, noisy: Iterable[bool]) -> tuple[Floats, Floats]:
    """The weights to use in each frame, (frames, channels), and the running ones to carry on from.

    They follow the shares except in noisy frames. A channel whose share is far too small sits the frame out.
    """
    used = np.empty(shares.shape, np.float32)
    for frame, frozen in enumerate(noisy):
        if not frozen:
            weights = weights + ADAPTATION * (shares[frame] - weights)
        used[frame] = weights
    used *= shares >= 1 / (BAD_RATIO * max(len(weights) - 1, 1))
    return used / used.sum(axis=1, keepdims=True), weights


def write_delays(path: AnyPath, steering: Steering, start: float = 0.0) -> None:
    """Save delays as BeamformIt's .del file does, for a recording that begins at `start` seconds.

    A row holds a frame's start in milliseconds, then each channel's delay in whole samples and peak height.
    """
    cells = [
        "".join(f" {round(delay)} {height:.6f} " for delay, height in zip(delays, heights, strict=True))
        for delays, heights in zip(steering.delays.tolist(), steering.heights.tolist(), strict=True)
    ]
    rows = enumerate(cells + cells[-1:] * PADDING)
    with atomic_write(path) as draft:
        text = "".join(f"{round(1000 * (start + frame * SCROLL / RATE))} ->{row}\n" for frame, row in rows)
        draft.write_text(text, encoding="utf-8")


@cache
def _triangle() -> Floats:
    return (1 - np.abs(np.arange(WINDOW) - SCROLL) / SCROLL).astype(np.float32)


@cache
def _advances() -> Complexes:
    """Filters that move a signal earlier by each fraction of a sample: (FRACTIONS, bins)."""
    turns = np.outer(np.arange(FRACTIONS) / FRACTIONS, np.fft.rfftfreq(FFT_SIZE))
    return np.exp(2j * np.pi * turns).astype(np.complex64)
