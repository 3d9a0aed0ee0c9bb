"""Delays and beamforming, on sounds whose delays are known."""

import wave
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from diafuse.audio.recording import open_recording
from diafuse.audio.wav import wav_writer
from diafuse.dsp.delays import gcc_phat
from diafuse.dsp.units import RATE
from diafuse.spatial import steering
from diafuse.spatial.beamform import adapt, beamform, shares, write_delays
from diafuse.spatial.steering import SCROLL, WINDOW, Steering, steer

DELAYS = np.array([0, 0.3, -1.6, 2.75])


def heard(delays, seconds=4.0, noise=0.0, seed=0):
    """Bursts of noise as microphones hear them, each so many samples late and with noise of its own."""
    rng = np.random.default_rng(seed)
    samples = round(seconds * RATE)
    source = np.fft.rfft(rng.normal(size=samples) * (1.2 + np.sin(np.arange(samples) / 700)))
    late = np.fft.irfft(source * np.exp(-2j * np.pi * np.outer(delays, np.fft.rfftfreq(samples))), samples)
    return 0.03 * (late + rng.normal(size=late.shape) * np.reshape(noise, (-1, 1))).astype(np.float32)


def steered(audio):
    """Steer and sum. `open_recording` would take these sounds for hiss, so a stand-in reads them."""
    margin = 30 * RATE
    padded = np.pad(audio, ((0, 0), (margin, margin)))
    recording = SimpleNamespace(
        channel_count=len(audio), samples=audio.shape[1], read=lambda a, b: padded[:, margin + a : margin + b]
    )
    found = steer(recording)
    return found, np.concatenate([[], *beamform(recording, found)])


def snr(signal, clean):
    squared = np.corrcoef(signal, clean)[0, 1] ** 2
    return 10 * np.log10(squared / (1 - squared))


@pytest.mark.parametrize("seed", range(5))
def test_gcc_phat_resolves_fractions_of_a_sample(seed):
    delays = np.r_[0, np.random.default_rng(seed).uniform(-400, 400, 6)]
    found, heights = gcc_phat(heard(delays, 1, 0.1, seed)[:, :WINDOW], 0)
    assert found[:, 0] == pytest.approx(delays, abs=0.03)
    assert heights[0, 0] == pytest.approx(1, abs=1e-4) and (heights > 0.8).all()


def test_the_second_candidate_is_a_second_talker_and_not_a_ripple():
    found, _ = gcc_phat(heard([0, 5.5], 1) + 0.5 * heard([0, -20], 1, seed=1), 0, count=2)
    assert found[1] == pytest.approx([5.5, -20], abs=0.1)


def test_silence_has_no_delay():
    found, heights = gcc_phat(np.zeros((2, 100), np.float32), 0, count=3)
    assert not found.any() and (heights < 0.001).all()


def test_transitions_by_hand():
    delays = np.array([[[0.0, 49.0]], [[0.0, 198.0]]])  # jumps of 0, 198, 49 and 149, so D is 198
    expected = 25 * np.log10(np.array([[199, 1], [150, 50]]) / 200)
    assert steering.transitions(delays, shared=False)[0, 0] == pytest.approx(expected, abs=1e-4)


def test_selection_passes_over_a_brief_stray_peak():
    delays, heights = np.tile([4.0, 90.0, -50.0], (5, 1, 1)), np.tile([0.5, 0.1, 0.05], (5, 1, 1))
    delays[2, 0], heights[2, 0] = [90, 4, -50], [0.5, 0.3, 0.05]
    found, tops = steering.select(delays, heights)
    assert found[:, 0].tolist() == [4] * 5 and tops[:, 0].tolist() == [0.5, 0.5, 0.3, 0.5, 0.5]


def test_the_second_pass_is_the_best_of_all_combinations_of_channels():
    rng = np.random.default_rng(0)
    delays, heights = rng.uniform(-400, 400, (3, 3, 2)), rng.uniform(0.001, 1, (3, 3, 2)) ** 4
    largest = np.abs(delays[:-1, :, :, None] - delays[1:, :, None, :]).max(axis=(1, 2, 3))[:, None]

    def pick(values, choice):
        return np.take_along_axis(values, np.reshape(choice, (3, 3, 1)), 2)[:, :, 0]

    def total(choice):
        jumps = np.abs(np.diff(pick(delays, choice), axis=0))
        return (
            np.log10(pick(heights, choice)).sum() + 25 * np.log10((largest + 1 - jumps) / (largest + 2)).sum()
        )

    best = max(product(range(2), repeat=9), key=total)
    assert steering.select(delays, heights)[0].tolist() == pick(delays, best).tolist()


def test_noisy_frames_keep_the_delays_before_them():
    heights = np.full((11, 1, 1), 0.5)
    heights[4] = 0.02
    delays, _, noisy = steering.hold_through_noise(np.arange(11.0).reshape(11, 1, 1), heights)
    assert delays.ravel().tolist() == [0, 1, 2, 3, 3, 5, 6, 7, 8, 9, 10] and np.flatnonzero(
        noisy
    ).tolist() == [4]


def test_shares_by_hand():
    spectra = np.zeros((1, 3, 100), np.complex64)
    spectra[0, :, -2:] = [[1, 0], [5, 0], [0.6, 0.8]]  # correlations of 1, 0.6 and 0.6
    assert shares(spectra)[0] == pytest.approx(np.array([1.6, 1.6, 1.2]) / 4.4)


def test_weights_adapt_freeze_and_eliminate():
    found = np.array([[0.6, 0.2, 0.2], [0.1, 0.1, 0.8], [0.49, 0.49, 0.02]])
    used, running = adapt(np.array([0.4, 0.4, 0.2]), found, [False, True, True])
    assert running == pytest.approx([0.41, 0.39, 0.2])
    assert used == pytest.approx(np.array([running, running, [0.41 / 0.8, 0.39 / 0.8, 0]]))


def test_the_cleanest_channel_is_the_reference():
    assert steered(heard(DELAYS, noise=[1, 1, 0.1, 1]))[0].reference == 2


@pytest.mark.parametrize("gains", [[1, 1, 1, 1], [1, -1, 1, -1]])
def test_four_channels_gain_six_decibels_whatever_their_polarity(gains):
    audio = heard(DELAYS, 4.1, noise=1) * np.float32(gains)[:, None]
    found, summed = steered(audio)
    assert np.abs(found.delays[:-1] - (DELAYS - DELAYS[found.reference])).max() < 0.1
    clean = heard(DELAYS, 4.1)[found.reference]
    assert snr(summed, clean) - snr(audio[0], heard(DELAYS, 4.1)[0]) == pytest.approx(6, abs=0.3)


def test_delays_follow_a_change_of_talker():
    found, _ = steered(np.hstack([heard([0, 4], 2, 0.3), heard([0, -7], 2, 0.3, seed=1)]))
    relative = found.delays[:, 1] - found.delays[:, 0]
    assert relative[:6] == pytest.approx(4, abs=0.1) and relative[10:] == pytest.approx(-7, abs=0.1)


def test_one_channel_comes_through_unchanged():
    audio = heard([0], 1.3)
    assert snr(steered(audio)[1], audio[0]) > 50


def test_a_bang_does_not_clip():
    audio = heard(DELAYS, noise=0.3)
    audio[:, 20_000:20_020] = 3
    assert 0.8 < np.abs(steered(audio)[1]).max() < 1


@pytest.mark.parametrize("samples", [0, 1, 1600, SCROLL, SCROLL + 1])
@pytest.mark.parametrize("level", [0, 1])
def test_the_sum_is_as_long_as_the_recording(samples, level):
    _, summed = steered(level * heard(DELAYS, 1, 0.3)[:, :samples])
    assert len(summed) == samples and np.isfinite(summed).all()


def test_the_files(tmp_path):
    with wav_writer(tmp_path / "sum.wav", RATE, 16) as write:
        write(np.array([0.0, 0.25]))
        write(np.array([-1.0]))
    with wave.open(str(tmp_path / "sum.wav")) as wav:
        assert wav.getparams()[:4] == (1, 2, RATE, 3)
        assert np.frombuffer(wav.readframes(3), np.int16).tolist() == [0, 8192, -32768]

    delays, heights = np.array([[0, -0.2], [0, 2.6]]), np.array([[1, 0.25], [1, 0.125]])
    write_delays(tmp_path / "sum.del", Steering(0, np.ones(2), delays, heights, np.zeros(2, bool)), start=2)
    rows = (tmp_path / "sum.del").read_text().splitlines()
    assert rows[:2] == ["2000 -> 0 1.000000  0 0.250000 ", "2250 -> 0 1.000000  3 0.125000 "]
    assert len(rows) == 12 and rows[-1] == "4750 -> 0 1.000000  3 0.125000 "


def test_delays_agree_with_beamformit_on_a_real_array(shared):
    rows = (shared / "bench/peers/beamformit/one_walking_talker_8ch.del").read_text().splitlines()
    with open_recording(shared / "data/one_walking_talker_8ch.flac") as recording:
        ours = steer(recording).delays[:-2]
        power = np.array([recording.read(i * SCROLL, i * SCROLL + WINDOW).var() for i in range(len(ours))])
    theirs = np.array([row.split()[2::2] for row in rows[: len(ours)]], float)
    reference = np.abs(theirs).sum(axis=0).argmin()
    errors = np.delete(ours - ours[:, [reference]] - theirs, reference, axis=1)[power > np.median(power)]
    assert np.mean(np.abs(errors) <= 1) >= 0.9
