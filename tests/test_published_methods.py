"""The icsi and mvbic methods from a recording to turns."""

from dataclasses import replace

import numpy as np
import pytest

from diafuse.audio.recording import open_recording
from diafuse.dsp import features
from diafuse.dsp.units import RATE
from diafuse.errors import InputError, ModelError
from diafuse.methods.published import icsi, mvbic
from diafuse.methods.published.extraction import _over
from diafuse.methods.published.framewise import Frames, standardise
from diafuse.methods.published.weighing import weighing
from diafuse.models.loading import Models, load_models
from diafuse.options import Options
from diafuse.runtime import QUIET, Runtime
from diafuse.scoring import score
from diafuse.streams.delay import Delay

both = pytest.mark.parametrize("method", [icsi, mvbic], ids=["icsi", "mvbic"])


@pytest.fixture(scope="module")
def recording(example):
    with open_recording(example) as opened:
        yield opened


@pytest.fixture(scope="module")
def speech(recording):
    return {method: method.features(recording, Options(), Models()) for method in (icsi, mvbic)}


@pytest.fixture(scope="module")
def excerpt(recording):
    return recording.read(0, 20 * RATE)


def run(method, audio, **options):
    with open_recording(audio, sample_rate=RATE) as opened:
        chosen = Options(**options)
        return method.run(opened, chosen, load_models(chosen, QUIET))


def cluster(method, speech, weighting=None, **options):
    own = weighting or {icsi: "anguera", mvbic: "mvbic"}[method]
    return method.cluster(speech[method], weighing(own, speech[method].names), Options(**options))


def count(outcome):
    return len({turn.speaker for turn in outcome.turns})


@both
def test_the_example_meeting(method, recording, speech, example):
    stages = {}
    outcome = method.run(recording, Options(), Models(), Runtime(progress=stages.__setitem__))
    assert count(outcome) == 3 and score(example.with_suffix(".rttm"), outcome.turns).der < 20
    assert tuple(outcome.weights) == method.STREAMS and sum(outcome.weights.values()) == pytest.approx(1)
    assert outcome.weight_history[-1] == outcome.weights
    assert set(stages.values()) == {1.0}
    assert outcome == cluster(method, speech) == cluster(method, speech, speakers=3)


def test_icsi_has_new_weights_after_every_merge(speech):
    history = [weights["mfcc"] for weights in cluster(icsi, speech).weight_history]
    assert len(set(history)) == len(history) > 1


@both
@pytest.mark.parametrize(
    ("hint", "expected"), [({"speakers": 1}, 1), ({"speakers": 8}, 8), ({"max_speakers": 2}, 2)]
)
def test_speaker_counts_are_honoured(method, speech, hint, expected):
    assert count(cluster(method, speech, **hint)) == expected


@both
def test_a_least_count_is_honoured(method, speech):
    assert count(cluster(method, speech, min_speakers=5)) >= 5


@both
@pytest.mark.parametrize("weighting", ["anguera", "mvbic", "equal"])
def test_every_rule_works_in_both_methods(method, weighting, speech, example):
    outcome = cluster(method, speech, weighting, speakers=3)
    assert outcome.weighting == weighting and score(example.with_suffix(".rttm"), outcome.turns).der < 25


def test_inverse_entropy_prefers_the_delays_as_the_paper_says(speech):
    assert cluster(icsi, speech, "entropy").weights["delay"] > 0.5


@both
def test_fixed_weights_stay_fixed_and_choose_the_streams(method, excerpt):
    outcome = run(method, excerpt, weighting={"level": 1, "delay": 3})
    assert all(weights == {"level": 0.25, "delay": 0.75} for weights in outcome.weight_history)


@pytest.mark.parametrize("name", mvbic.STREAMS)
def test_mvbic_weight_leaves_a_stream_that_is_made_noisier(name, speech):
    clean = speech[mvbic].framewise
    shape = clean[name].values.shape
    noise = np.random.default_rng(0).normal(size=shape).repeat(25, axis=0)[: shape[0]]  # slow, as in life
    weights = []
    for level in (0, 1, 3):
        noisy = clean | {name: Frames(standardise(clean[name].values + level * noise))}
        weights.append(cluster(mvbic, {mvbic: replace(speech[mvbic], framewise=noisy)}).weights[name])
    assert weights == sorted(weights, reverse=True) and weights[-1] < weights[0] / 2


@both
def test_a_stream_of_ones_own_is_fused(method, recording, example):
    outcome = method.run(recording, Options(streams=("mfcc", Delay(name="mine")), speakers=3), Models())
    assert outcome.weights["mine"] > 0.1 and score(example.with_suffix(".rttm"), outcome.turns).der < 30


def test_mvbic_fuses_five_streams_embeddings_included(excerpt, voice_model):
    names = ("mfcc", "delay", "level", "place", "voice")
    outcome = run(mvbic, excerpt[:, : 12 * RATE], streams=names, voice_model=voice_model)
    assert outcome.turns and tuple(outcome.weights) == names
    assert sum(outcome.weights.values()) == pytest.approx(1)


@both
def test_one_channel_leaves_mfcc(method, excerpt):
    outcome = run(method, excerpt[:1])
    assert outcome.turns and outcome.weights == {"mfcc": 1} and "two microphones" in outcome.notes[0]


@both
@pytest.mark.parametrize("seconds", [0, 0.1, 0.4, 1, 5])
@pytest.mark.parametrize("speakers", [None, 4])
def test_very_short_audio(method, seconds, speakers, excerpt):
    outcome = run(method, excerpt[:, 2 * RATE : round((2 + seconds) * RATE)], speakers=speakers)
    assert all(0 <= turn.start < turn.end <= seconds for turn in outcome.turns)
    assert bool(outcome.turns) == (seconds >= 1) or seconds == 0.4


@both
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_steady_noise_hold_no_speech(method, level):
    assert not run(method, np.random.default_rng(0).normal(0, level, (2, 5 * RATE))).turns


@both
def test_known_speech_replaces_detection(method):
    steady = np.random.default_rng(0).normal(0, 0.1, (2, 8 * RATE))
    outcome = run(method, steady, speech=((1.0, 3.0), (5.0, 7.5)), speakers=1)
    assert np.array([(turn.start, turn.end) for turn in outcome.turns]) == pytest.approx(
        np.array([(1, 3), (5, 7.5)]), abs=0.03
    )


class Broken:
    name = "broken"

    def __call__(self, block, spans):
        return np.full((len(spans), 2), np.nan)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"weighting": "entropy"}, InputError, "icsi"),
        ({"streams": ("delay",)}, InputError, "one microphone"),
        ({"weighting": {"mfcc": 0, "level": 1}}, InputError, "one microphone"),
        ({"streams": (Broken(),)}, InputError, "broken"),
        ({"streams": ("voice",), "voice_model": "none"}, ModelError, "voice model"),
    ],
)
def test_what_cannot_be_done_is_named(options, error, cause, excerpt):
    with pytest.raises(error, match=cause):
        run(mvbic, excerpt[:1, : 6 * RATE], **options)


def test_features_do_not_depend_on_where_blocks_end(excerpt):
    blocks = np.split(excerpt, [100, 5000, 5001, 77_777], axis=1)
    assert _over(blocks, features.log_energy) == pytest.approx(features.log_energy(excerpt), abs=1e-5)
