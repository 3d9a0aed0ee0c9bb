"""What the simulated devices do to a signal."""

import numpy as np
import pytest
import soundfile
from scipy import signal
from test_simulate import babble, decibels, lag, short, speech, talking  # noqa: F401

from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.simulate import devices


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def bursts(rng):
    """Two unrelated channels of 12 s, loud in every other second, over a floor 30 dB down."""
    loud = np.arange(12 * RATE) // RATE % 2 == 0
    return (rng.normal(size=(2, 12 * RATE)) * np.where(loud, 0.1, 0.003)).astype(np.float32)


@pytest.mark.parametrize("fault", [devices.noise_gate, devices.noise_suppression])
def test_gates_and_suppressors_lower_the_pauses_and_keep_the_talk(fault, bursts, rng):
    heard, talk, pause = fault(bursts.copy(), rng), np.s_[:, 4 * RATE + 800 : 5 * RATE], np.s_[:, 88000:95000]
    assert decibels((heard - bursts)[talk]) < decibels(bursts[talk]) - 25
    assert decibels(heard[pause]) < decibels(bursts[pause]) - 2


def test_clipping_flattens_the_peaks(bursts, rng):
    clipped = np.abs(devices.clipping(bursts, rng))
    assert 0.008 < np.mean(clipped == clipped.max()) < 0.35


def test_latency_jumps_on_all_but_the_first_channel(bursts, rng):
    late = devices.jumping_latency(bursts.copy(), rng)
    lags = {lag(late[1, at : at + RATE], bursts[1, at : at + RATE]) for at in (0, 11 * RATE)}
    assert np.array_equal(late[0], bursts[0])
    assert len(lags) == 2
    assert all(16 <= each <= 192 for each in lags)


def test_leakage_couples_the_channels(bursts, rng):
    assert 0.05 < abs(np.corrcoef(devices.leakage(bursts, rng))[0, 1]) < 0.7


@pytest.mark.parametrize("seed", [0, 1, 11])  # one for each codec
def test_codecs_keep_the_clock(seed, bursts):
    talk = bursts[:1, : 3 * RATE]
    stereo = devices.joint_stereo(talk.copy(), np.random.default_rng(seed))
    line = devices.telephone(talk.copy(), np.random.default_rng(seed))
    assert [lag(side, talk[0]) for side in stereo] == [0, 0]
    assert abs(lag(line[0], talk[0])) <= 4  # the line's filter
    hertz, power = signal.welch(line[0], RATE)
    assert power[hertz > 4500].sum() < power.sum() / 1000


@pytest.mark.parametrize("hardship", ["noise_channel", "delayed_copy", "wandering_echo"])
def test_idle_channels_are_added_to_the_first_recorder(speech, hardship):  # noqa: F811
    plain, hard = (short(speech, "remote", speakers=2, hardships=each) for each in ([], [hardship]))
    assert [len(audio) for audio in hard.recorders] == [2, 1]
    assert np.corrcoef(hard.recorders[0][0], plain.recorders[0][0])[0, 1] > 0.9999
    assert hard.recorders[0][1].any()


def test_hold_music_takes_the_place_of_talk(speech, tmp_path):  # noqa: F811
    soundfile.write(tmp_path / "tune.wav", 0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE), RATE)
    with pytest.raises(InputError, match="--music"):
        short(speech, "mono", hardships=["hold_music"])
    meeting = short(speech, "mono", hardships=["hold_music", "music"], music=tmp_path)
    seconds = np.abs(np.fft.rfft(meeting.recorders[0].reshape(30, RATE))) ** 2
    on_hold = seconds[:, 440] > 0.5 * seconds.sum(axis=1)
    spoken = talking(meeting.turns).reshape(30, RATE).all(axis=1)
    assert on_hold.sum() >= 9
    assert not (on_hold & spoken).any()
