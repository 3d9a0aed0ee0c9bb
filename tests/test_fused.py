"""The default method, on the example meeting and on real clips."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from recordings import RATE, cut, meeting, solo

import diafuse
from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME
from diafuse.methods.fused.activity import FrameFeatures, decide, forward, probabilities, smooth
from diafuse.methods.fused.classifiers import load_network
from diafuse.methods.fused.segmentation import Segmentation, window_starts
from diafuse.methods.fused.segments import cut_solo, pair_segments
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.result.turns import merged
from diafuse.runtime import QUIET
from diafuse.simulate.hardships import through_devices
from diafuse.streams.spectrum import Spectrum


def der(example, result):
    return diafuse.score(example.with_suffix(".rttm"), result).der


@pytest.fixture(scope="module")
def plain(example):
    return diafuse.diarize(example)


def test_the_example_without_the_voice_model(example, plain):
    assert len(plain.speakers) == 3
    assert der(example, plain) < 5
    assert set(plain.weights) == {"mfcc", "place"}
    assert sum(plain.weights.values()) == pytest.approx(1)
    assert not plain.embeddings


def test_the_example_with_the_voice_model(example, voice_model):
    result = diafuse.diarize(example, voice_model=voice_model)
    assert der(example, result) < 5
    assert list(result.embeddings) == list(result.speakers)
    assert np.linalg.norm(list(result.embeddings.values()), axis=1) == pytest.approx([1, 1, 1], abs=1e-5)


def test_voice_alone(example, voice_model):
    result = diafuse.diarize(example, voice_model=voice_model, streams=["voice"])
    assert (result.weights, len(result.speakers)) == ({"voice": 1.0}, 3)


@pytest.mark.parametrize(
    "options",
    [
        {"weighting": "anguera"},
        {"weighting": "mvbic"},
        {"weighting": "equal", "streams": ["mfcc", "delay", "level", "place"]},
        {"weighting": {"mfcc": 3, "place": 1}},
        {"channels": [1]},
    ],
    ids=str,
)
def test_other_weights_streams_and_microphones(example, options):
    result = diafuse.diarize(example, **options)
    assert der(example, result) < 10
    if isinstance(options.get("weighting"), dict):
        assert result.weights == {"mfcc": 0.75, "place": 0.25}


@dataclass
class Noise:
    name: str = "noise"

    def __call__(self, block, spans):
        return np.random.default_rng(spans.ravel()).normal(size=(len(spans), 16))


def test_a_stream_of_noise_earns_no_weight_and_changes_nothing(example, plain):
    result = diafuse.diarize(example, streams=["mfcc", "place", Noise()])
    assert (result.weights["noise"], result.turns) == (0, plain.turns)


def test_a_copy_of_a_stream_does_no_harm(example, plain):
    result = diafuse.diarize(example, streams=["mfcc", "place", Spectrum("copy")])
    assert der(example, result) == pytest.approx(der(example, plain), abs=0.5)


@pytest.mark.parametrize("hardship", ["wandering_echo", "joint_stereo"])
def test_a_channel_that_says_nothing_gives_the_result_of_the_mix(hardship, voice_model):
    audio = through_devices(meeting()[:1].copy(), [hardship], 0)
    mixed = np.sign(audio @ audio[0]) @ audio / len(audio)  # an echo's polarity is chance
    both, mix = (diafuse.diarize(own, sample_rate=RATE, voice_model=voice_model) for own in (audio, mixed))
    assert both.weights.get("place", 0) == 0
    assert diafuse.score(mix, both).der < 4


def test_a_channel_replaces_a_mix_that_clipping_has_spoilt(example):
    audio = meeting() / np.percentile(np.abs(meeting()), 67)
    audio = audio.clip(-1, 1)
    every, mix = (diafuse.diarize(own, sample_rate=RATE) for own in (audio, audio.mean(axis=0)))
    assert der(example, every) < der(example, mix) / 2


@pytest.mark.parametrize("voiced", [True, False])
def test_music_is_neither_speech_nor_a_speaker(example, request, voiced):
    voice_model = request.getfixturevalue("voice_model") if voiced else "none"
    if not (tunes := sorted(Path("/usr/share/asterisk/moh").glob("reno*.wav"))):
        pytest.skip("needs Debian's asterisk-moh-opsound-wav")
    music = soxr.resample(*soundfile.read(tunes[0], start=80_000, frames=240_000, dtype="float32"), RATE)
    talk = meeting()[0]
    result = diafuse.diarize(
        np.r_[music * talk.std() / music.std(), talk], sample_rate=RATE, voice_model=voice_model
    )
    assert len(result.speakers) == 3
    assert result.turns[0].start > 29


@pytest.mark.parametrize("speakers", [None, 3])
def test_someone_who_moves_to_another_isolated_track_stays_one_person(example, voice_model, speakers):
    linda, john, cori = map(solo, ("Linda", "John", "Cori"))
    late = np.arange(len(linda)) > 45 * RATE
    tracks = np.stack([linda * ~late, john, cori + linda * late])
    result = diafuse.diarize(tracks, sample_rate=RATE, voice_model=voice_model, speakers=speakers)
    assert len(result.speakers) == len(result.embeddings) == 3
    assert diafuse.score(example.with_suffix(".rttm"), result).confusion < 1


def test_one_voice_conversing_on_two_isolated_tracks_is_two_people(voice_model):
    john = solo("John")
    odd = np.arange(len(john)) // (5 * RATE) % 2
    result = diafuse.diarize(
        np.stack([john * odd, john * (1 - odd)]), sample_rate=RATE, voice_model=voice_model
    )
    assert len(result.speakers) == 2


def test_two_women_on_a_telephone_line_are_two(shared, voice_model):
    women = [
        soundfile.read(shared / f"data/voices/{n}.opus", 30 * RATE, dtype="float32")[0] for n in (84, 1462)
    ]
    turns = np.stack([own.reshape(10, -1) / own.std() for own in women], axis=1)
    line = through_devices(0.05 * np.pad(turns, ((0, 0), (0, 0), (0, 4000))).reshape(1, -1), ["telephone"], 0)
    result = diafuse.diarize(line, sample_rate=RATE, voice_model=voice_model)
    assert list(result.talk_time.values()) == pytest.approx([32, 32], abs=3)


def test_someone_who_only_talks_over_the_one_speaker_is_counted(voice_model):
    john, linda = cut(solo("John"), 18.5, 33), np.roll(cut(solo("Linda"), 0, 14.5), 4 * RATE)
    linda[9 * RATE :] = 0
    alone, both = (
        diafuse.diarize(x, sample_rate=RATE, voice_model=voice_model) for x in (john, john + linda)
    )
    assert (len(alone.speakers), len(both.speakers)) == (1, 2)


def test_known_speech_is_all_given_a_speaker_and_nothing_else(example):
    regions = [(0.5, 12.0), (20.0, 30.0)]
    turns = diafuse.diarize(example, end=40, speech=regions).turns
    assert [(t.start, t.end) for t in merged(replace(t, speaker="any") for t in turns)] == regions


def test_progress_runs_once_on_a_call(example):
    audio, shares = np.zeros((2, 40 * RATE), np.float32), {}
    audio[0, : 20 * RATE], audio[1, 20 * RATE :] = np.split(cut(meeting(), 0, 40)[0], 2)
    diafuse.diarize(
        audio, sample_rate=RATE, progress=lambda stage, done: shares.setdefault(stage, []).append(done)
    )
    assert shares["listening"] == sorted(shares["listening"]) and 0.5 in shares["listening"]
    assert shares["deciding"] == [0.5, 1]


def test_a_person_with_a_track_of_their_own_and_a_second_of_speech_is_a_speaker():
    audio = np.zeros((2, 70 * RATE), np.float32)
    audio[0, : 65 * RATE], audio[1, 67 * RATE : 67 * RATE + 19_200] = (
        meeting()[0, : 65 * RATE],
        cut(meeting(), 1, 3)[0, :19_200],
    )
    assert diafuse.diarize(audio, sample_rate=RATE).turns[-1].start == pytest.approx(67, abs=0.2)


def test_turns_of_a_speaker_made_of_scraps_are_the_least_confident(example):
    turns = diafuse.diarize(example, speakers=4, channels=[1]).turns
    assert all(0 <= turn.confidence <= 1 for turn in turns)
    longest = max(turns, key=lambda turn: turn.duration)
    assert min(turn.confidence for turn in turns) < 0.7 < longest.confidence


def test_streams_that_cannot_work_are_named(clip):
    class Broken(Noise):
        def __call__(self, block, spans):
            return np.full((len(spans), 2), np.nan)

    with pytest.raises(diafuse.DiafuseError, match="'noise' must give finite numbers"):
        diafuse.diarize(clip, streams=[Broken()])
    with pytest.raises(diafuse.DiafuseError, match="place stream needs two"):
        diafuse.diarize(clip, streams=["place"], channels=[1])
    with pytest.raises(diafuse.DiafuseError, match="needs the voice model"):
        diafuse.diarize(clip, streams=["voice"])


@pytest.mark.parametrize(("bounds", "count"), [({"max_speakers": 2}, 2), ({"min_speakers": 7}, 7)])
def test_bounds_on_the_head_count(bounds, count):
    assert len(diafuse.diarize(cut(meeting(), 0, 40), sample_rate=RATE, **bounds).speakers) == count


@pytest.mark.parametrize(("name", "most"), [("real_headsets-1", 12), ("real_mono-1", 16)])
def test_real_meetings(shared, voice_model, name, most):
    folder = shared / "data" / "real" / name
    result = diafuse.diarize(folder / "recorder1.flac", voice_model=voice_model)
    assert diafuse.score(folder / "reference.rttm", result).der < most


@pytest.mark.parametrize("frames", [0, 100, 294, 295, 5000])
def test_windows_cover_the_recording(frames):
    starts = window_starts(frames, 147)
    assert starts[0] == 0 and starts[-1] + WINDOW_FRAMES >= frames
    assert np.diff(starts).max(initial=0) <= 147


def test_segments_are_solo_speech_paired_by_local_speaker():
    best = np.repeat([1, 4, 2, 0, 3, 1, 0], [80, 20, 30, 20, 5, 20, 119])  # A, AB, B, -, a blip of C, A, -
    classes, starts = np.eye(7, dtype=np.float32)[best][None], np.array([0])
    mono = np.abs(np.arange(294) - 31.0).repeat(FRAME)  # quietest in frame 31
    spans = cut_solo(classes, starts, [0, 294], mono)
    segments = pair_segments(Segmentation(294, starts, classes), spans, {})
    assert segments.spans.tolist() == [[0, 31], [31, 80], [100, 130], [157, 175]]
    assert segments.same.tolist() == [[0, 1], [0, 3], [1, 3]]
    assert segments.different.tolist() == [[0, 2], [1, 2], [2, 3]]
    assert segments.joined.tolist() == [[0, 1]]


def test_nobody_talks_where_a_track_is_muted():
    audio = cut(meeting(), 0, 60)[0].copy()
    muted = [(2.0, 2.6), (14.0, 45.0)]  # a moment within a turn, and several whole windows
    for start, end in muted:
        audio[int(start * RATE) : int(end * RATE)] = 0
    turns = diafuse.diarize(audio, sample_rate=RATE).turns
    assert sum(turn.end - turn.start for turn in turns) > 20
    for start, end in muted:
        assert sum(max(min(turn.end, end) - max(turn.start, start), 0) for turn in turns) < 0.15


def test_deciding_marks_the_best_guess_when_someone_surely_talks():
    talk = np.array([[0.4, 0.3, 0.9, 0.9], [0.35, 0.1, 0.8, 0.2], [0.25, 0.0, 0.1, 0.1]])
    assert decide(talk).astype(int).tolist() == [[1, 0, 1, 1], [0, 0, 1, 0], [0, 0, 0, 0]]


def test_the_activity_network_treats_all_speakers_alike():
    rng, network, order = np.random.default_rng(0), load_network("activity"), [2, 0, 1]
    values = rng.random((3, 50, len(network.inputs)), np.float32)
    alike = rng.random((3, 3), np.float32)
    shuffled = forward(network, values[order], alike[order][:, order])
    assert shuffled == pytest.approx(forward(network, values, alike)[order], abs=1e-3)


def test_the_activity_network_finds_at_least_as_many_as_the_segmenter():
    network = load_network("activity")
    inputs = dict.fromkeys(network.inputs, np.zeros((3, 200), np.float32)) | {
        "segmenter.silence": np.ones(200)
    }

    def talking(least):
        features = FrameFeatures(range(200), inputs, np.zeros((3, 3)), np.full(200, least))
        return probabilities(network, features, QUIET).sum(axis=0).mean()

    assert talking(0) < 0.5
    assert talking(1) == pytest.approx(1, abs=0.1)


def test_a_network_refuses_inputs_that_it_was_not_trained_on():
    network = load_network("counting")
    inputs = dict.fromkeys(network.inputs, np.zeros(2))
    assert network.arrange(inputs).shape == (2, len(inputs))
    with pytest.raises(diafuse.ModelError, match=r"counting network was trained on other inputs.*'novel'"):
        network.arrange(inputs | {"novel": np.zeros(2)})
    with pytest.raises(diafuse.ModelError, match="their order"):
        network.arrange(dict(reversed(inputs.items())))


def test_smoothing_joins_a_turn_and_drops_a_blip():
    speech = np.repeat([False, True, False, True, False, True, False], [5, 30, 10, 4, 40, 5, 5])
    assert runs(smooth(speech[None])[0]).tolist() == [[5, 49]]


def test_a_stream_is_told_the_time_of_its_block(example):
    seen = []

    class Clock(Noise):
        def __call__(self, block, spans):
            seen.extend(block.start + spans.mean(axis=1) / RATE)
            return super().__call__(block, spans)

    turns = diafuse.diarize(example, start=20, end=45, streams=["mfcc", "place", Clock()]).turns
    assert len(seen) > 10 and np.mean([any(turn.holds(time) for turn in turns) for time in seen]) > 0.9
