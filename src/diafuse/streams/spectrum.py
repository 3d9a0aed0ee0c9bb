"""The `mfcc` stream: the colour of a voice, as the room and the microphones pass it on."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from diafuse.features import CEPSTRAL_BANDS, cepstra, fbank
from diafuse.streams.base import Block
from diafuse.units import RATE, Floats, Ints

# A vector's parts, by size. The means hold both voice and seat; the rest do not change with the seat.
SPECTRUM_PARTS = (
    12,  # means of the low cepstra: the spectrum's outline
    27,  # means of the high cepstra: its ripple
    12,  # log deviations of the low cepstra
    39,  # how the means of voiced frames differ from those of all
    15,  # correlations between the lowest six
    10,  # a histogram of pitch
    1,  # the median log pitch
)
STEADY = sum(SPECTRUM_PARTS[:3])  # dimensions that a second of speech measures well; the others need several

DECIMATION = 4  # pitch is found at 4 kHz
PITCH_WINDOW, PITCH_HOP = 160, 80  # samples at that rate: 40 ms holds three periods of a low voice
PITCH_FFT, PITCH_BINS = 256, 129
LAG_RATE = 2 * RATE // DECIMATION  # Hz: lags are measured to half a sample
LAGS = np.arange(20, 121)  # 400 Hz down to 67 Hz
PITCH_CENTRES = np.log(np.geomspace(75, 330, SPECTRUM_PARTS[5]))
PITCH_WIDTH = 0.14  # of a histogram's bin, in log pitch
ENVELOPE_BINS = 21  # 330 Hz: wider than the gap between two harmonics


@dataclass(frozen=True)
class Spectrum:
    """Statistics of a span's cepstra and pitch, as listed in SPECTRUM_PARTS."""

    name: str = "mfcc"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        signals = [block.mono[start:stop] for start, stop in spans]
        return np.stack([np.concatenate([*_timbre(signal), *_pitch(signal)]) for signal in signals])


def _timbre(signal: Floats) -> tuple[Floats, ...]:
    bands = fbank(signal, CEPSTRAL_BANDS)
    frames = cepstra(bands)
    mean = frames.mean(axis=0)
    frames -= mean
    covariance = frames[:, :12].T @ frames[:, :12] / len(frames)
    deviation = np.sqrt(covariance.diagonal())
    correlation = covariance[:6, :6] / np.outer(deviation[:6] + 1e-3, deviation[:6] + 1e-3)
    tilt = bands[:, 2:14].mean(axis=1) - bands[:, 26:].mean(axis=1)  # under 1 kHz against over 3 kHz
    voiced = frames[tilt.argsort()[len(tilt) // 2 :]].mean(axis=0)
    return mean, np.log(deviation + 0.01), voiced, correlation[~np.tri(6, dtype=bool)]


def _pitch(signal: Floats) -> tuple[Floats, Floats]:
    """By the autocorrelation of a partly flattened spectrum; clear, loud frames count most."""
    low = signal[: len(signal) // DECIMATION * DECIMATION].reshape(-1, DECIMATION) @ np.ones(DECIMATION, "f4")
    windows = sliding_window_view(low, PITCH_WINDOW)[::PITCH_HOP] * _PITCH_TAPER
    magnitude = np.abs(fft.rfft(windows, PITCH_FFT))
    magnitude[:, :4] = 0  # rumble
    flattened = np.square(magnitude / (magnitude @ _ENVELOPE + 1e-9) ** 0.7)
    correlation = fft.irfft(flattened * _ROLL_OFF, 2 * PITCH_FFT)
    power, peaks = correlation[:, 0] + 1e-9, correlation[:, LAGS]
    pitch = np.log(LAG_RATE / LAGS[peaks.argmax(axis=1)])
    weights = (peaks.max(axis=1) / power).clip(0) ** 3 * np.sqrt(power) + 1e-9
    weights /= weights.sum()
    histogram = weights @ np.exp(-0.5 * np.square((pitch[:, None] - PITCH_CENTRES) / PITCH_WIDTH))
    order = pitch.argsort()
    return np.sqrt(histogram), pitch[order[np.searchsorted(weights[order].cumsum(), [0.5])]]


_PITCH_TAPER = np.hanning(PITCH_WINDOW).astype(np.float32)
_ROLL_OFF = np.sqrt(np.hanning(2 * PITCH_BINS)[PITCH_BINS:], dtype=np.float32)
_NEAR = abs(np.arange(PITCH_BINS)[:, None] - np.arange(PITCH_BINS)) <= ENVELOPE_BINS // 2
_ENVELOPE = (_NEAR / _NEAR.sum(axis=0)).astype(np.float32)
