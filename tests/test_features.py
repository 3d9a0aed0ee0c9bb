"""Frame features and the short-time spectrum, against plain versions of their definitions."""

import numpy as np
import pytest
from recordings import RATE, noise, tone
from scipy.fft import next_fast_len

from diafuse.dsp.features import fbank, log_energy, mfcc
from diafuse.dsp.fourier import fast_size, rfft
from diafuse.dsp.frames import runs
from diafuse.dsp.stft import salience, stft
from diafuse.dsp.units import FRAME
from diafuse.methods.outcome import to_turns
from diafuse.result.turns import Turn
from diafuse.streams import Block
from diafuse.streams.spectrum import SPECTRUM_PARTS, Spectrum


def test_fbank_follows_kaldis_recipe_step_by_step():
    signal = noise(2000, 0.1) + 0.02
    frame = 32768 * signal[480:880].astype(float)
    frame -= frame.mean()
    frame -= 0.97 * np.r_[frame[0], frame[:-1]]
    frame *= (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(400) / 399)) ** 0.85
    power = abs(np.fft.rfft(frame, 512)) ** 2
    mel = 1127 * np.log(1 + np.arange(257) * RATE / 512 / 700)
    edges = np.linspace(1127 * np.log(1 + 20 / 700), mel[-1], 82)
    expected = [np.log(power @ np.interp(mel, edges[band : band + 3], [0, 1, 0])) for band in range(80)]
    assert fbank(signal).shape == (11, 80)
    assert fbank(signal)[3] == pytest.approx(expected, abs=1e-3)


def test_cepstra_ignore_the_level_and_energy_follows_it():
    signal = noise(4000, 0.01)
    assert mfcc(10 * signal, 19) == pytest.approx(mfcc(signal, 19), abs=1e-3)
    assert np.diff(log_energy(np.stack([signal, 10 * signal]))) == pytest.approx(np.log(10), abs=1e-3)


@pytest.mark.parametrize(("channels", "every"), [(2, 3), (8, 6)])
def test_folding_keeps_some_bins_of_the_whole_transform(channels, every):
    audio = noise((channels, 70 * FRAME + 11), 0.1)
    spectrum, padded = stft(audio), np.pad(audio, ((0, 0), (FRAME // 2, FRAME)))
    for frame in (0, 63, 64, 69):
        whole = np.fft.rfft(padded[:, frame * FRAME : (frame + 2) * FRAME] * np.hanning(2 * FRAME))
        lowest = round(150 * 2 * FRAME / every / RATE) * every
        assert pytest.approx(whole[:, lowest::every][:, : len(spectrum)], abs=1e-4) == spectrum[..., frame].T


def test_an_onset_fades_while_loudness_stays():
    onset, loudness = salience(np.r_[np.ones(20), np.full(20, 1e4)].astype(np.float32)[None])
    assert onset[0, [19, 20, 39]] == pytest.approx([0, 1, 0], abs=0.01)
    assert loudness[0, [19, 20, 39]].tolist() == [0, 1, 1]


@pytest.mark.parametrize("hertz", [90, 140, 230])
def test_the_spectrum_stream_finds_the_pitch(hertz):
    signal = sum(tone(hertz * n, RATE, 0.1 / n) for n in range(1, 20)) + noise(RATE, 0.003)
    (vector,) = Spectrum()(Block(signal[None], signal), np.array([[0, RATE]]))
    assert len(vector) == sum(SPECTRUM_PARTS)
    assert np.exp(vector[-1]) == pytest.approx(hertz, rel=0.03)


@pytest.mark.parametrize("size", [None, 100, 256])
def test_the_quick_transform_is_numpys(size):
    signal = np.random.default_rng(0).normal(size=(3, 160)).astype(np.float32)
    assert rfft(signal, size).dtype == np.complex64
    assert np.allclose(rfft(signal, size), np.fft.rfft(signal, size), atol=1e-4)


def test_fast_sizes_are_scipys():
    sizes = [1, 2, 7, 1024, 1025, *np.random.default_rng(0).integers(1, 10**6, 50).tolist()]
    assert [fast_size(size) for size in sizes] == [next_fast_len(size, real=True) for size in sizes]


def test_runs_become_turns():
    active = np.array([[1, 1, 0, 1], [0, 0, 0, 0], [0, 1, 1, 0]], bool)
    assert runs(active[0]).tolist() == [[0, 2], [3, 4]]
    assert to_turns(active, 0.5) == [Turn(0, 1, "0"), Turn(0.5, 1.5, "2"), Turn(1.5, 2, "0")]
