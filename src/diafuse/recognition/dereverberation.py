"""Weighted prediction error (WPE; Nakatani et al., 2010): late reverberation is predicted from the past.

In each bin, with y the channels' earlier frames stacked, z = x - G' y, where G minimises the sum of
|z|^2 / p and p is the speech's power in each frame, estimated from z in turn.
"""

from itertools import batched
from threading import Lock
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from diafuse.audio.protocol import Audio
from diafuse.dsp.units import RATE, Complexes, Floats
from diafuse.runtime import Runtime
from diafuse.spatial.channel_groups import channel_groups

HOP, OVERLAP = 256, 4  # samples, and hops in a window
WINDOW = OVERLAP * HOP
BLOCK = 30 * RATE  # samples that share their filters, at most
CONTEXT = 16 * HOP  # samples read on each side of a block
BINS = 320  # up to 5 kHz; above that a room rings little
BINS_AT_ONCE = 8  # stay in the processor's cache
DELAY = 2  # frames; what arrives sooner is the speech itself
PREDICTORS = 32  # channels times frames
MOST_TAPS = 12  # frames (190 ms)
MOST_CHANNELS = PREDICTORS // 2
SHORTEST = 10 * RATE  # samples; with fewer, the filters would learn the speech
ITERATIONS = 2
POWER_FLOOR = 1e-3  # of a bin's mean power
LOADING = 1e-5  # of the mean eigenvalue
MOST_THREADS = 4  # each holds a block's spectrum
SAMPLE = np.dtype(np.float16)  # rounding lies 66 dB under the signal

_TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32) / np.float32(1.5**0.5)  # its squares add up to 1


class Dereverberated:
    """Some `Audio` with less reverberation, kept in `file`."""

    def __init__(self, audio: Audio, file: IO[bytes], runtime: Runtime) -> None:
        self.samples, self.channel_count = audio.samples, audio.channel_count
        self._file, self._lock = file, Lock()
        count = -(-audio.samples // BLOCK)
        length = -(-audio.samples // (count * HOP)) * HOP

        def block(start: int) -> bytes:
            sound = dereverberate(audio.read(start - CONTEXT, start + length + CONTEXT))
            return sound[:, CONTEXT:-CONTEXT].T.astype(SAMPLE).tobytes()

        for starts in batched(range(0, audio.samples, length), MOST_THREADS, strict=False):
            runtime.progress("dereverberating", starts[0] / audio.samples)
            file.writelines(runtime.map(block, starts))
        runtime.progress("dereverberating", 1.0)

    def read(self, start: int, stop: int) -> Floats:
        audio = np.zeros((self.channel_count, stop - start), np.float32)
        first, last, width = max(start, 0), min(stop, self.samples), self.channel_count * SAMPLE.itemsize
        if first < last:
            with self._lock:
                self._file.seek(first * width)
                content = self._file.read((last - first) * width)
            audio[:, first - start : last - start] = (
                np.frombuffer(content, SAMPLE).reshape(last - first, -1).T
            )
        return audio


def can_dereverberate(audio: Audio) -> bool:
    """Whether it is long enough, and of one room: the two ends of a call would leak into each other."""
    return (
        audio.samples >= SHORTEST
        and 1 < audio.channel_count <= MOST_CHANNELS
        and len(channel_groups(audio)) == 1
    )


def dereverberate(audio: Floats) -> Floats:
    """(channels, a whole number of hops) both. A microphone that was off stays silent."""
    windows = sliding_window_view(audio, WINDOW, axis=1)[:, ::HOP]
    spectrum = np.stack([fft.rfft(each * _TAPER)[:, :BINS].T for each in windows], axis=1)
    for first in range(0, BINS, BINS_AT_ONCE):
        bins = slice(first, first + BINS_AT_ONCE)
        spectrum[bins] = _reverberation(np.ascontiguousarray(spectrum[bins]))
    hops = audio.reshape(len(audio), -1, HOP).copy()
    on = hops.any(axis=2, keepdims=True)
    for channel, late in zip(hops, spectrum.transpose(1, 2, 0), strict=True):
        parts = (fft.irfft(late, WINDOW) * _TAPER).reshape(-1, OVERLAP, HOP)
        for index in range(OVERLAP):
            channel[index : index + len(parts)] -= parts[:, index]
    return (hops * on).reshape(audio.shape)


def _reverberation(x: Complexes) -> Complexes:
    """G' y: (bins, channels, frames) both. Frames overlap so much that G is fitted on every second one."""
    bins, channels, frames = x.shape
    taps = min(PREDICTORS // channels, MOST_TAPS)
    padded = np.pad(x, ((0, 0), (0, 0), (DELAY + taps - 1, 0)))
    y = sliding_window_view(padded, frames, axis=2)[:, :, :taps].reshape(bins, -1, frames)
    present, past = np.ascontiguousarray(x[..., ::2]), np.ascontiguousarray(y[..., ::2])
    both = np.concatenate([past, present], axis=1).conj().mT
    size = past.shape[1]
    filters = np.zeros((bins, channels, size), np.complex64)
    for iteration in range(ITERATIONS):
        power = (np.abs(present - filters @ past if iteration else present) ** 2).mean(axis=1, keepdims=True)
        floor = POWER_FLOOR * power.mean(axis=2, keepdims=True) + 1e-20
        sums = ((past * (1 / np.maximum(power, floor))) @ both).astype(complex)
        covariance, correlation = sums[..., :size], sums[..., size:]
        loading = LOADING * np.einsum("fii->f", covariance).real / size + 1e-20
        covariance += loading[:, None, None] * np.eye(size)
        filters = np.linalg.solve(covariance, correlation).conj().mT.astype(np.complex64)
    return filters @ y
