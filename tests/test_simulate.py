"""The simulator: a reference that follows the audio, and rooms that obey acoustics."""

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.formats import load
from diafuse.result.turns import merged
from diafuse.scoring import score
from diafuse.simulate import HARDSHIPS, NEED_MUSIC, SETUPS, devices, mixing, simulate, usc
from diafuse.simulate.conversation import plan_meeting
from diafuse.simulate.room import SINC_REACH, SOUND_SPEED, Room
from diafuse.simulate.speech import find_voices

CHANNELS = {
    **{"array": [8], "crowd": [8], "moving": [8], "puck": [4], "laptop": [2], "table": [4], "mono": [1]},
    **{"lapel": [3], "headsets": [4], "phones": [1] * 3, "call": [2], "remote": [1] * 4, "measured": [6]},
    "radio": [2],
}


def babble(rng, seconds=12):
    """Bursts of noise for words, between pauses that may be long."""
    pieces = []
    while sum(map(len, pieces)) < seconds * RATE:
        for level, length in ((1e-4, rng.choice([0.05, 0.1, 1.5])), (0.1, rng.uniform(0.2, 0.8))):
            pieces.append(rng.normal(0, level, int(length * RATE)))
    return np.concatenate(pieces)


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("speech"), np.random.default_rng(0)
    for index in range(12):
        soundfile.write(folder / f"voice{index}.wav", babble(rng), RATE)
    return folder


def short(speech, setup, **options):
    return simulate(speech, setup, **{"minutes": 0.5, "speakers": 4, **options})


def talking(turns, samples=30 * RATE):
    """How many people talk at each sample."""
    count = np.zeros(samples, int)
    for turn in turns:
        count[round(turn.start * RATE) : round(turn.end * RATE)] += 1
    return count


def decibels(audio):
    return 10 * np.log10(np.mean(np.square(audio)) + 1e-20)


def lag(late, early):
    return int(signal.correlate(late, early, method="fft").argmax()) - len(early) + 1


@pytest.mark.parametrize("setup", CHANNELS)
def test_each_setup_has_its_microphones_and_is_louder_in_turns(speech, setup):
    meeting = short(speech, setup)
    assert [len(audio) for audio in meeting.recorders] == CHANNELS[setup]
    assert all(audio.dtype == np.float32 and np.abs(audio).max() < 1 for audio in meeting.recorders)
    assert len({turn.speaker for turn in meeting.turns}) == 4
    whole = np.concatenate([audio for audio in meeting.recorders if audio.shape[1] == 30 * RATE])
    power, spoken = np.square(whole).mean(axis=0), talking(meeting.turns) > 0
    assert np.median(power[spoken]) > 2 * np.median(power[~spoken])


@pytest.mark.parametrize("setup", ["moving", "lapel", "call", "remote"])
def test_one_speaker_is_enough(speech, setup):
    meeting = short(speech, setup, speakers=1)
    assert len({turn.speaker for turn in meeting.turns}) == 1
    assert np.isfinite(meeting.recorders[0]).all()


def test_the_seed_settles_everything_and_hardships_keep_the_conversation(speech):
    first, again, other = (short(speech, "laptop", seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.recorders[0], again.recorders[0])
    hard = short(speech, "laptop", seed=1, hardships=HARDSHIPS.keys() - {"crosstalk", *NEED_MUSIC})
    assert first.turns == again.turns == hard.turns != other.turns
    assert hard.recorders[0].shape == (2 + 3, 30 * RATE)


def test_crosstalk_adds_overlap():
    def overlap(heated):
        plans = [plan_meeting(np.random.default_rng(seed), 300, 4, heated) for seed in range(8)]
        times = np.arange(0, 300, 0.1)
        return np.mean([sum((a <= times) & (times < b) for a, b, _ in plan) > 1 for plan in plans])

    assert overlap(True) > 1.3 * overlap(False)


def test_the_reference_follows_speech_that_has_long_pauses(speech):
    meeting = short(speech, "usc_2_4", speakers=2, minutes=1)  # a primary's own microphone is dry
    name = meeting.turns[0].speaker
    own = [turn for turn in meeting.turns if turn.speaker == name]
    channel = max(meeting.recorders[0], key=lambda audio: decibels(audio[talking(own, len(audio)) > 0]))
    for turn in own:
        frames = channel[round(turn.start * RATE) : round(turn.end * RATE)]
        loud = frames[: len(frames) // 160 * 160].reshape(-1, 160).std(axis=1) > 0.1 * frames.std()
        assert loud[:2].any() and loud[-2:].any()
        assert np.diff(np.flatnonzero(loud)).max() <= 33
    assert len(own) > 3


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([30, 60, 600]), st.integers(1, 12))
def test_everyone_talks_within_the_meeting_and_never_over_themself(seed, seconds, speakers):
    slots = np.array(plan_meeting(np.random.default_rng(seed), seconds, speakers))
    assert slots[:, 0].min() > 0 and 0.6 * seconds < slots[:, 1].max() < seconds
    for speaker in range(speakers):
        edges = slots[slots[:, 2] == speaker, :2].ravel()
        assert len(edges) and (np.diff(edges) > 0.25).all()


def test_turn_taking_resembles_real_meetings():
    plans = [np.array(plan_meeting(np.random.default_rng(seed), 600, 4)) for seed in range(10)]
    times = np.arange(0, 600, 0.1)
    count = np.array([((plan[:, :1] < times) & (times < plan[:, 1:2])).sum(axis=0) for plan in plans])
    lengths = np.concatenate([plan[:, 1] - plan[:, 0] for plan in plans])
    assert 0.7 < (count > 0).mean() < 0.9
    assert 0.08 < (count > 1).sum() / (count > 0).sum() < 0.2
    assert 0.25 < (lengths < 1).mean() < 0.45
    assert lengths.max() > 30


@pytest.fixture(scope="module")
def room():
    return Room(np.array([7.0, 5.0, 3.0]), 0.5, np.array([[3.0, 2.0, 1.2], [3.2, 2.0, 1.2]]))


def test_direct_sound_has_the_delay_and_gain_of_its_distance(room):
    source = np.array([[2.1, 2.3, 1.5]])
    metres = np.linalg.norm(room.microphones - source, axis=1)
    fine = signal.resample_poly(room.responses(np.random.default_rng(0), source)[0], 20, 1, axis=1)
    assert fine.argmax(axis=1) / 20 - SINC_REACH == pytest.approx(metres / SOUND_SPEED * RATE, abs=0.1)
    assert fine.max(axis=1) == pytest.approx(1 / metres, rel=0.1)


def test_the_tail_has_the_decay_energy_and_coherence_of_a_diffuse_field(room):
    rng = np.random.default_rng(0)
    responses = np.concatenate([room.responses(rng, np.array([[1.0, 1.0, 1.5]])) for _ in range(20)])
    low = signal.sosfilt(signal.butter(6, 1500, fs=RATE, output="sos"), responses)
    assert decibels(low[..., 1600:2400]) - decibels(low[..., 5600:6400]) == pytest.approx(30, abs=1.5)
    # Statistical acoustics: 4 pi c / V each second, falling by 60 dB in the reverberation time.
    expected = np.mean(4 * np.pi * 343 / 105 / RATE * 10 ** (-6 * np.arange(1600, 2400) / RATE / 0.5))
    assert decibels(low[..., 1600:2400]) == pytest.approx(10 * np.log10(expected * 1500 / 8000), abs=1)
    tails = responses[..., 1000:3000].swapaxes(0, 1).reshape(2, -1)
    hertz, coherence = signal.coherence(*tails, RATE, nperseg=256)
    assert coherence[2:] == pytest.approx(np.sinc(2 * hertz[2:] * 0.2 / 343) ** 2, abs=0.1)


def test_a_talker_who_faces_away_loses_treble(room):
    sources, facing = np.array([[2.0, 2.0, 1.2]] * 2), np.array([[1.0, 0, 0], [-1.0, 0, 0]])
    towards, away = np.abs(np.fft.rfft(room.responses(np.random.default_rng(0), sources, facing)[:, 0, :128]))
    assert away[40] < 0.4 * towards[40] and away[1] > 0.8 * towards[1]


def test_noise_has_the_level_asked_for_throughout():
    rng, mix = np.random.default_rng(0), mixing.silence(2, 10 * RATE)
    mixing.add_noise(
        mix, rng, rng.normal(size=(3, 2, 100)).astype(np.float32), mixing.noise_colour(rng), 0.01
    )
    assert [decibels(part) for part in np.split(mix, 10, axis=1)] == pytest.approx([-40] * 10, abs=1)


def test_the_codec_is_lossy_but_keeps_the_clock():
    clean = np.convolve(babble(np.random.default_rng(0), 3), np.ones(8) / 8).astype(np.float32)
    coded = clean[None].copy()
    devices.opus(coded, None)
    assert abs(lag(coded[0], clean)) <= 1
    assert 0 < decibels(clean) - decibels(coded - clean) < 25


def test_automatic_gain_evens_out_levels():
    audio = np.random.default_rng(0).normal(size=(1, 8 * RATE)) * np.repeat([0.2, 0.05], 4 * RATE)
    devices.automatic_gain(audio, None)
    assert decibels(audio[:, -RATE:]) == pytest.approx(decibels(audio[:, :RATE]), abs=1)


def test_later_phones_start_late(speech):
    first, *others = short(speech, "phones").recorders
    assert all(0.2 * RATE < lag(first[0], other[0]) < 5.1 * RATE for other in others)


@pytest.mark.parametrize(("setup", "least", "most"), [("headsets", 8, 30), ("remote", 20, 70)])
def test_bleed_into_close_microphones(speech, setup, least, most):
    meeting = short(speech, setup, speakers=2, minutes=1)
    alone, channel = talking(meeting.turns, 60 * RATE) == 1, meeting.recorders[0][0]
    names = {turn.speaker for turn in meeting.turns}
    masks = [talking([turn for turn in meeting.turns if turn.speaker == name], 60 * RATE) for name in names]
    one, other = (20 * np.log10(np.median(np.abs(channel[alone & (mask > 0)]))) for mask in masks)
    assert least < abs(one - other) < most


@pytest.mark.parametrize("distance", [2, 16, None])
def test_usc_distances(distance):
    points = usc.layout(np.random.default_rng(0), 6, distance)
    units = np.linalg.norm(points[2:, None] - points[:2], axis=-1)
    if distance:
        assert [np.linalg.norm(points[1]), *units.min(axis=1)] == pytest.approx([5] + [distance] * 4)
    else:
        assert ((units >= 2) & (units <= 20)).all()


def test_usc_labels_only_the_primaries_and_nearer_interferers_are_louder(speech):
    levels = []
    for setup in ("usc_2_6_2L", "usc_2_6_16L"):
        meeting = simulate(speech, setup, minutes=2)
        assert len({turn.speaker for turn in meeting.turns}) == 2
        audio, spoken = meeting.recorders[0], talking(meeting.turns, 120 * RATE) > 0
        levels.append(decibels(audio[:, ~spoken]) - decibels(audio[:, spoken]))
    assert levels[0] > levels[1] + 8
    assert sum(name.startswith("usc") for name in SETUPS) == 10


def test_measured_responses_are_used(speech, tmp_path):
    for position in range(4):
        response = np.zeros((400, 2))
        response[100, 0] = response[107, 1] = 0.5
        soundfile.write(tmp_path / f"{position}.wav", response, RATE)
    left, right = short(speech, "measured", responses=tmp_path).recorders[0]
    assert lag(right, left) == 7
    with pytest.raises(InputError, match="each of 5 speakers"):
        short(speech, "measured", responses=tmp_path, speakers=5)


@pytest.mark.parametrize(("setup", "speakers", "name"), [("puck", 3, "flac"), ("headsets", 12, "wav")])
def test_a_saved_meeting_reads_back(speech, tmp_path, setup, speakers, name):
    meeting = short(speech, setup, speakers=speakers)
    meeting.save(tmp_path / "monday")
    audio, rate = soundfile.read(tmp_path / "monday" / f"recorder1.{name}")
    assert rate == RATE and np.abs(audio.T - meeting.recorders[0]).max() <= 2**-16
    saved = load(tmp_path / "monday" / "reference.rttm")
    assert saved.name == "monday" and score(meeting.turns, saved).der < 0.1
    assert len(saved.speakers) == speakers and list(saved.turns) == merged(saved.turns)
    (tmp_path / "monday" / "recorder2.flac").touch()
    with pytest.raises(InputError, match="another meeting"):
        meeting.save(tmp_path / "monday")


def test_a_mix_on_disk_is_the_same_as_in_memory(speech, monkeypatch):
    in_memory = short(speech, "call").recorders[0]
    monkeypatch.setattr(mixing, "MOST_IN_MEMORY", 0)
    assert np.array_equal(short(speech, "call").recorders[0], in_memory)


def test_layouts_of_speech(tmp_path):
    names = ["dev/84/1/84-1-0000.flac", "dev/84/2/84-2-0001.flac", "dev/84/1/84-1.trans.txt", "Ann Lee.m4a"]
    for name in [*names, "Bo/a.WAV", "Bo/more/b.mp3", "._Cy.wav"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert {name: len(own) for name, own in find_voices(tmp_path).items()} == {"84": 2, "Ann Lee": 1, "Bo": 2}


@pytest.mark.parametrize("hiss", [0, 0.01])
def test_a_file_without_speech_is_named(tmp_path, hiss):
    soundfile.write(tmp_path / "mute.wav", np.random.default_rng(0).normal(0, hiss, RATE), RATE)
    with pytest.raises(InputError, match=r"mute\.wav: holds no speech"):
        short(tmp_path, "mono", speakers=1)
    with pytest.raises(InputError, match="needs 4"):
        short(tmp_path, "mono")


@pytest.mark.parametrize(
    "options", [{"setup": "x"}, {"hardships": ["x"]}, {"speakers": 13}, {"minutes": 0.1}, {"seed": -1}]
)
def test_bad_choices_are_refused(speech, options):
    with pytest.raises(InputError, match=r"choose from|must be"):
        simulate(speech, **options)
