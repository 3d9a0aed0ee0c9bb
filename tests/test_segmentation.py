"""What is done about the segmenter's faults: pauses that it runs on into, reverberation and music."""

import numpy as np
import pytest
from recordings import RATE, meeting
from scipy.signal import fftconvolve

from diafuse.dsp.reverberation import suppress
from diafuse.dsp.tonality import persistence
from diafuse.dsp.units import FRAME
from diafuse.methods.fused import config
from diafuse.methods.fused.segmentation import segment_unmuted
from diafuse.models.segmenter import WINDOW_FRAMES, WINDOW_SAMPLES


class Session:
    """A segmenter that gives each of some probabilities of silence in turn, whatever it hears."""

    def __init__(self, *silences):
        self.silences, self.heard = list(silences), []

    def run(self, outputs, inputs):
        self.heard.append(inputs["input_values"][0, 0])
        silence = self.silences.pop(0)
        return [np.log(np.tile([silence, 1 - silence, *[1e-9] * 5], (1, WINDOW_FRAMES, 1)))]


def noise(seed, samples=WINDOW_SAMPLES):
    return np.random.default_rng(seed).normal(0, 0.05, samples).astype(np.float32)


def paused(seconds, level):
    """Loud noise, which falls to a `level` for so long from 4 s on."""
    window = noise(0)
    window[4 * RATE : int((4 + seconds) * RATE)] *= level
    return window


@pytest.mark.parametrize(
    ("seconds", "level", "silent"), [(1.5, 0.05, True), (0.5, 0.05, False), (1.5, 0.5, False)]
)
def test_only_a_long_pause_far_under_the_speech_overrules_the_segmenter(seconds, level, silent):
    (classes,) = segment_unmuted(Session(0.01), paused(seconds, level)[None])
    assert (classes[int(4.25 * RATE) // FRAME, 0] == 1) == silent
    assert classes[: 4 * RATE // FRAME - 1, 0].max() < 0.02


@pytest.mark.parametrize(
    ("first", "second", "kept"), [(0.5, 0.05, 0.05), (0.99, 0.05, 0.05), (0.25, 0.5, 0.25)]
)
def test_a_loud_window_in_doubt_is_tried_again_and_the_surer_answer_kept(first, second, kept):
    session, window = Session(first, second), paused(0.5, 0.05)
    assert segment_unmuted(session, window[None])[0, 0, 0] == pytest.approx(kept)
    np.testing.assert_array_equal(session.heard[1], suppress(window))


def test_steady_noise_that_is_called_silence_is_not_tried_again():
    session = Session(0.99)
    segment_unmuted(session, noise(0)[None])
    assert len(session.heard) == 1


@pytest.mark.parametrize("seed", range(5))
def test_suppression_takes_out_the_tail_and_spares_the_onset(seed):
    samples = RATE + int(np.random.default_rng(seed).integers(RATE))
    room = noise(seed, RATE // 2) * np.exp(-np.arange(RATE // 2) / (0.07 * RATE))
    heard = fftconvolve(np.r_[noise(seed + 1, 400), np.zeros(samples)], room)[:samples].astype(np.float32)
    cleaned = suppress(heard)
    assert cleaned.shape == heard.shape and cleaned.dtype == np.float32
    np.testing.assert_allclose(cleaned[:256], heard[:256], atol=1e-6)
    assert cleaned[RATE // 8 :].var() < heard[RATE // 8 :].var() / 4


@pytest.mark.parametrize("seed", range(5))
def test_notes_persist_and_speech_does_not(seed):
    rng, time = np.random.default_rng(seed), np.arange(RATE // 2) / RATE
    pitches = 220 * 2 ** (rng.integers(12, size=6) / 12)
    notes = [np.sin(2 * np.pi * hz * np.arange(1, 9)[:, None] * time).sum(axis=0) for hz in pitches]
    tune = np.concatenate(notes).astype(np.float32) + noise(seed, 3 * RATE)
    speech = meeting()[0, (1 + 7 * seed) * RATE :][: 3 * RATE]
    assert persistence(tune) > config.MUSIC_PERSISTENCE > persistence(speech)
    assert persistence(np.zeros(3 * RATE, np.float32)) < 0.1
