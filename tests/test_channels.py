"""Channels that add nothing are dropped by name; the rest come out centred and at one level."""

import numpy as np
import pytest
import soxr
from recordings import RATE, cut, likeness, load, meeting, noise, solo, tone, write

MICS = cut(meeting(), 0, 30)
A, B, C, D = MICS
N = len(A)


def dropped(*rows):
    return [channel.dropped for channel in load(np.stack(rows))[0].channels]


def test_copies():
    assert dropped(A, 0.3 * A, -A, B) == [None, "copy of channel 1", "inverted copy of channel 1", None]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.opus", "libopus")]
)
def test_a_copy_after_lossy_coding(tmp_path, name, codec):
    audio = cut(np.stack([A, A]), 0, 12)
    assert load(write(tmp_path / name, audio, codec=codec))[0].channel_count == 1


@pytest.mark.parametrize("samples_at_48_khz", [-700, 1, 577])
def test_a_late_or_early_copy(samples_at_48_khz):
    late = soxr.resample(np.roll(soxr.resample(A, RATE, 48_000), samples_at_48_khz), 48_000, RATE)
    assert dropped(A, 0.1 * late, B) == [None, "copy of channel 1", None]


def test_one_short_reply_on_one_side_makes_it_no_copy():
    right = A.copy()
    cut(right, 17, 17.5)[:] += 0.3 * cut(meeting()[1], 42, 42.5)
    assert dropped(A, right) == [None, None]


def test_unused_tracks():
    click = noise(N, 0.001, seed=1)
    click[50_000] = 0.5
    rows = A, np.zeros(N), click, B, tone(1000, N, 0.3), np.full(N, 0.1), C, tone(50, N, 0.1) + noise(N, 1e-4)
    assert dropped(*rows) == [
        None,
        "silent",
        "steady noise",
        None,
        "steady tone",
        "silent",
        None,
        "steady tone",
    ]
    assert np.array_equal(load(np.stack(rows))[1], load(MICS[:3])[1])


def test_speech_in_deep_noise_and_a_guest_who_says_one_word_are_kept():
    word = np.zeros(N, np.float32)
    cut(word, 9, 9.3)[:] = cut(A, 2, 2.3)
    assert dropped(A, B + noise(N, 2 * B.std()), word, word[::-1] + noise(N, 1e-3)) == [None] * 4


def test_one_channel_is_kept_when_nothing_is_on_any():
    assert dropped(np.zeros(N), noise(N, 0.01)) == ["silent", None]
    assert dropped(np.zeros(N), np.zeros(N)) == [None, "silent"]


@pytest.mark.parametrize("source", [MICS, np.stack([solo(name) for name in ("Linda", "John", "Cori")])])
def test_a_stereo_mix_beside_its_tracks(source):
    pan = np.linspace(0.2, 0.8, len(source))
    mix = "mix of other channels"
    assert dropped(pan @ source, (1 - pan) @ source, *source) == [mix, mix] + [None] * len(source)
    assert dropped(*source, source.mean(axis=0)) == [None] * len(source) + [mix]


def test_microphones_a_centimetre_or_two_apart_are_no_copies():
    rng, hz = np.random.default_rng(0), np.fft.rfftfreq(8 * RATE, 1 / RATE)
    talkers = np.fft.rfft([cut(A, 8 * n, 8 * n + 8) for n in range(3)])
    angles = np.arange(16)[:, None] * np.pi / 8 - rng.uniform(0, 2 * np.pi, 3)
    audio = np.fft.irfft(
        (talkers * np.exp(2j * np.pi * hz * 0.04 / 343 * np.cos(angles)[..., None])).sum(axis=1)
    )
    assert dropped(*audio + noise(audio.shape, 0.01 * audio.std())) == [None] * 16


@pytest.mark.parametrize("gains", [[1, 0.1, 1, 1], [0.01] * 4, [1, -1, 3, -0.001]])
def test_gain_makes_no_difference(gains):
    gains = np.array(gains)[:, None]
    assert np.allclose(load(MICS * gains)[1] * np.sign(gains), load(MICS)[1], atol=1e-4)


def test_a_dc_offset_is_removed_and_digital_silence_stays_silent():
    audio = MICS + np.array([[0.2], [-0.1], [0.01], [0]])
    cut(audio, 20, 25)[:] = 0
    found, expected = load(audio)[1], load(MICS)[1]
    assert likeness(cut(found[0], 0, 20), expected[0]) > 0.9999
    assert np.abs(found.mean(axis=1)).max() < 1e-3
    assert not cut(found, 20, 25).any()


@pytest.mark.parametrize("mains", [50, 59.95])
def test_mains_hum_is_removed(mains):
    hum = sum(tone(n * mains, N, 2 * A.std() / n) for n in (1, 2, 3, 5, 7))
    found, expected = load(MICS + hum)[1], load(MICS)[1]
    assert likeness(MICS[1] + hum, expected[1]) < 0.6
    assert likeness(found[1], expected[1]) > 0.97


def test_a_microphone_that_dies_is_kept_at_its_level():
    audio = MICS.copy()
    cut(audio[1], 15)[:] = 0
    found, expected = load(audio)[1], load(MICS)[1]
    assert cut(found[1], 0, 15).std() == pytest.approx(cut(expected[1], 0, 15).std(), rel=0.3)
    assert not cut(found[1], 15).any()
