"""The `mfcc` stream: the colour of a voice, as the room and the microphones pass it on."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diafuse.dsp.features import CEPSTRAL_BANDS, HOP, WINDOW, cepstra, fbank
from diafuse.dsp.fourier import rfft
from diafuse.dsp.units import RATE, Bools, Floats, Ints
from diafuse.streams import Block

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
ALIGNMENT = PITCH_HOP * DECIMATION  # samples; a whole number of both hops
ENVELOPE_BINS = 21  # 330 Hz: wider than the gap between two harmonics


@dataclass(frozen=True)
class Spectrum:
    """Statistics of a span's cepstra and pitch, as listed in SPECTRUM_PARTS."""

    name: str = "mfcc"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        # All spans go through the transforms in one piece, which leaves other threads free to run.
        lengths = spans[:, 1] - spans[:, 0]
        edges = np.r_[0, np.cumsum(-(-lengths // ALIGNMENT) * ALIGNMENT)]
        signal = np.zeros(edges[-1], np.float32)
        for at, (start, stop) in zip(edges, spans, strict=False):
            signal[at : at + stop - start] = block.mono[start:stop]
        timbre = _timbre(signal, *_frames_of(edges, lengths, WINDOW, HOP))
        pitch = _pitch(signal, *_frames_of(edges, lengths, PITCH_WINDOW * DECIMATION, PITCH_HOP * DECIMATION))
        return np.hstack([*timbre, *pitch], dtype=np.float32)


def _frames_of(edges: Ints, lengths: Ints, window: int, hop: int) -> tuple[Ints, Bools]:
    """Each span's frames in the joined signal, and which of them are not padding: (spans, longest) both."""
    counts = (lengths[:, None] - window) // hop + 1
    steps = np.arange(counts.max())
    return edges[:-1, None] // hop + np.minimum(steps, counts - 1), steps < counts


def _timbre(signal: Floats, rows: Ints, real: Bools) -> tuple[Floats, ...]:
    bands = fbank(signal, CEPSTRAL_BANDS)
    frames, counts = cepstra(bands)[rows], real.sum(axis=1, keepdims=True)
    weights = (real / counts).astype(np.float32)[:, None]
    mean = weights @ frames
    frames -= mean
    covariance = (frames[..., :12].mT * weights) @ frames[..., :12]
    deviation = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    first, second = np.triu_indices(6, 1)
    correlation = covariance[:, first, second] / (deviation[:, first] + 1e-3) / (deviation[:, second] + 1e-3)
    tilt = bands[:, 2:14].mean(axis=1) - bands[:, 26:].mean(axis=1)  # under 1 kHz against over 3 kHz
    voiced = real & (np.where(real, tilt[rows], np.inf).argsort(axis=1).argsort(axis=1) >= counts // 2)
    shift = (voiced / voiced.sum(axis=1, keepdims=True)).astype(np.float32)[:, None] @ frames
    return mean[:, 0], np.log(deviation + 0.01), shift[:, 0], correlation


def _pitch(signal: Floats, rows: Ints, real: Bools) -> tuple[Floats, Floats]:
    """By the autocorrelation of a partly flattened spectrum; clear, loud frames count most."""
    low = signal.reshape(-1, DECIMATION) @ np.ones(DECIMATION, np.float32)
    magnitude = np.abs(rfft(sliding_window_view(low, PITCH_WINDOW)[::PITCH_HOP] * _PITCH_TAPER, PITCH_FFT))
    magnitude[:, :4] = 0  # rumble
    flattened = np.square(magnitude / (magnitude @ _ENVELOPE + 1e-9) ** 0.7)
    correlation = flattened @ _TO_LAGS
    power, peaks = correlation[:, 0] + 1e-9, correlation[:, 1:]
    pitch = np.log(LAG_RATE / LAGS[peaks.argmax(axis=1)])[rows]
    weights = ((peaks.max(axis=1) / power).clip(0) ** 3 * np.sqrt(power) + 1e-9)[rows] * real
    weights /= weights.sum(axis=1, keepdims=True)
    histogram = weights[:, None] @ np.exp(-0.5 * np.square((pitch[..., None] - PITCH_CENTRES) / PITCH_WIDTH))
    median = np.quantile(pitch, 0.5, axis=1, keepdims=True, weights=weights, method="inverted_cdf")
    return np.sqrt(histogram[:, 0]), median


_PITCH_TAPER = np.hanning(PITCH_WINDOW).astype(np.float32)
_ROLL_OFF = np.sqrt(np.hanning(2 * PITCH_BINS)[PITCH_BINS:], dtype=np.float32)
_TO_LAGS = np.fft.irfft(np.diag(_ROLL_OFF), 2 * PITCH_FFT)[:, np.r_[0, LAGS]]  # (bins, 1 + lags)
_NEAR = abs(np.arange(PITCH_BINS)[:, None] - np.arange(PITCH_BINS)) <= ENVELOPE_BINS // 2
_ENVELOPE = (_NEAR / _NEAR.sum(axis=0)).astype(np.float32)
