"""The models and searches behind the published methods, each against an independent answer."""

from itertools import groupby, product

import numpy as np
import pytest
from scipy import stats

from diafuse.dsp.viterbi import decode, viterbi
from diafuse.fusion.clustering import agglomerate
from diafuse.fusion.weights import anguera, mvbic
from diafuse.methods.published import bic, hmm
from diafuse.methods.published.framewise import Frames, standardise
from diafuse.methods.published.mixtures import Mixture, delta_bic, moments
from diafuse.methods.published.speech import detect_speech


def talk(seed, turns, *, dimensions=4, apart=1.0, length=300):
    """A stream in which each speaker is a Gaussian, and the speaker of each frame."""
    rng = np.random.default_rng(seed)
    speakers = np.repeat(turns, length)
    values = apart * np.eye(dimensions)[speakers] + rng.normal(size=(len(speakers), dimensions))
    return Frames(((values - values.mean(axis=0)) / values.std(axis=0)).astype(np.float32)), speakers


def agreement(labels, speakers):
    """The share of frames on which two labellings agree, or 0 if they have unlike numbers of labels."""
    if len(set(labels)) != len(set(speakers)):
        return 0
    return sum(np.bincount(labels[speakers == each]).max() for each in set(speakers)) / len(labels)


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    emissions, moves = rng.normal(size=(5, 2, 3)), rng.normal(size=(4, 2, 3, 3))
    for chain, found in enumerate(viterbi(emissions, moves).T):
        totals = {
            path: emissions[range(5), chain, path].sum() + moves[range(4), chain, path[:-1], path[1:]].sum()
            for path in product(range(3), repeat=5)
        }
        assert tuple(found) == max(totals, key=totals.get)


@pytest.mark.parametrize("shortest", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("seed", range(3))
def test_decoding_finds_the_best_labelling_with_no_short_run(seed, shortest):
    scores = np.random.default_rng(seed).normal(size=(3, 8))
    allowed = [p for p in product(range(3), repeat=8) if all(len([*r]) >= shortest for _, r in groupby(p))]
    assert tuple(decode(scores, shortest)) == max(allowed, key=lambda path: scores[path, range(8)].sum())


def test_too_few_frames_for_one_run_get_one_label():
    assert decode(np.array([[3.0, 0.0], [1.0, 4.0]]), 5).tolist() == [1, 1]


def test_a_mixture_learns_its_source():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(-3, 0.5, 5000), rng.normal(2, 1, 15000)]
    frames = moments(values[:, None])
    mixture = Mixture.train(frames, 2, floor=0.01).retrain(frames, 30)
    points = np.array([-3.5, -3, 0, 2, 3])
    density = 0.25 * stats.norm.pdf(points, -3, 0.5) + 0.75 * stats.norm.pdf(points, 2, 1)
    assert mixture.log_likelihood(moments(points[:, None])) == pytest.approx(np.log(density), abs=0.1)


def test_delta_bic_of_distant_clusters_is_the_cost_of_saying_which():
    # The joint model keeps both Gaussians as they are, and only their weights of 1/4 and 3/4 are new.
    rng = np.random.default_rng(0)
    a, b = moments(rng.normal(-10, 1, (100, 2))), moments(rng.normal(10, 1, (300, 2)))
    found = delta_bic(Mixture.train(a, 1, 0.01), a, Mixture.train(b, 1, 0.01), b)
    assert found == pytest.approx(100 * np.log(1 / 4) + 300 * np.log(3 / 4), abs=0.05)


def test_delta_bic_rewards_clusters_that_share_their_sounds():
    # Apart, one Gaussian must span both sounds: its variance is 1 + 0.1 * 0.9 * 10 ** 2. Together, each
    # sound has its own with variance 1, at the cost of a weight of 1/2.
    rng = np.random.default_rng(0)
    a, b = (moments(rng.normal(np.repeat([-5, 5], [n, 2000 - n]))[:, None]) for n in (200, 1800))
    found = delta_bic(Mixture.train(a, 1, 0.01), a, Mixture.train(b, 1, 0.01), b)
    assert found == pytest.approx(4000 * (np.log(10) / 2 - np.log(2)), rel=0.05)


def test_joint_log_likelihood():
    likelihoods = np.array([[[-10.0, -20.0], [-30.0, -40.0]], [[-1.0, -2.0], [-3.0, -4.0]]])
    expected = np.array([[-9.1, -18.2], [-27.3, -36.4]])
    assert hmm.joint(likelihoods, np.array([[0.9], [0.1]])) == pytest.approx(expected)


def test_inverse_entropy():
    posteriors = np.array([[0.25, 0.25, 0.25, 0.25], [0.5, 0.5, 1e-30, 1e-30]])  # two bits, and one
    weights = hmm.inverse_entropy(np.log(posteriors)[:, :, None] - 7)
    assert weights[:, 0] == pytest.approx([1 / 3, 2 / 3], abs=1e-5)


def test_hmm_clusters_sum_their_streams_and_remember_vanished_pairs():
    (first, speakers), (second, _) = (talk(seed, [0, 1, 2, 0, 1, 2], apart=4, length=900) for seed in (0, 1))
    seen = []

    def rule(scores):
        seen.append(scores)
        return np.array([0.75, 0.25])

    clusters = hmm.HmmClusters([first, second], 6, np.array([0.5, 0.5]), rule)
    expected = [0.75 * one + 0.25 * other for one, other in seen[0]]
    assert clusters.scores()[np.triu_indices(6, 1)] == pytest.approx(expected)
    clusters.merge(0, 3)
    kept = (seen[0] == seen[1]).all(axis=1)
    assert len(seen[1]) == 15 and kept[[2, 6, 9, 12, 13]].all() and not kept[0]  # the pairs of cluster 3
    agglomerate(clusters, 3, 3)
    assert agreement(clusters.finish(), speakers) > 0.99


def test_anguera_turns_down_the_stream_with_larger_scores():
    turns = [0, 1, 2, 0, 1, 2]
    streams = [talk(0, turns, apart=0.7, length=900)[0], talk(1, turns, apart=6, length=900)[0]]
    weights = hmm.HmmClusters(streams, 6, np.array([0.5, 0.5]), anguera).history[0]
    assert weights[0] > 0.7


def test_kl_distance():
    # KL(N(0, 1), N(1, 4)) = log 2 - 1/4, and the other way round it is 2 - log 2.
    assert bic.kl_distance(*np.array([[0.0], [1.0], [1.0], [4.0]])) == pytest.approx(1.75)


def test_changes_are_found_where_the_speaker_changes():
    found = bic.changes([talk(0, [0, 1, 0, 2], apart=3)[0]])
    assert all(np.abs(found - true).min() <= bic.STEP for true in (300, 600, 900))


def test_likelihood_ratio_is_what_one_gaussian_loses_against_two(monkeypatch):
    monkeypatch.setattr(bic, "PRIOR", 0)
    values = talk(0, [0, 1], apart=2)[0].values.astype(float)

    def fit(x):
        return stats.multivariate_normal(x.mean(axis=0), np.cov(x.T, bias=True)).logpdf(x).sum()

    first, second = bic.scatter(Frames(values, floor=0), [0, 250], [250, 600])
    expected = fit(values[:250]) + fit(values[250:]) - fit(values)
    assert bic.likelihood_ratio(first, second) == pytest.approx(expected)


def test_bic_clusters_trust_the_cleaner_stream():
    turns = np.random.default_rng(0).integers(3, size=40)
    clean, speakers = talk(1, turns, apart=3, length=150)
    noise, _ = talk(2, turns, apart=0, length=150)
    clusters = bic.BicClusters([clean, noise], 150 * np.arange(41), mvbic)
    agglomerate(clusters, 3, 3)
    assert clusters.weights[0] > 0.95 and agreement(clusters.finish(), speakers) == 1


@pytest.mark.parametrize("kind", ["bic", "hmm"])
def test_a_cluster_of_overlap_is_dissolved(kind):
    rng, places = np.random.default_rng(0), 8 * np.eye(3)
    turns = []
    for speaker in rng.permutation(np.arange(30) % 3):  # each is followed by a second of 0 and 1 at once
        turns += [np.full(400, speaker), rng.integers(2, size=100)]
    who = np.concatenate(turns)
    stream = Frames(standardise(places[who] + rng.normal(size=(len(who), 3))))
    if kind == "bic":
        clusters = bic.BicClusters([stream], np.cumsum([0, *map(len, turns)]), mvbic)
    else:
        clusters = hmm.HmmClusters([stream], 10, np.ones(1), anguera)
    agglomerate(clusters, 4, 4)
    clusters.prune(1)
    alone = np.arange(len(who)) % 500 < 400
    assert len(clusters) == 3 and agreement(clusters.finish()[alone], who[alone]) > 0.999


def test_segments_left_out_of_a_long_meeting_join_their_speaker(monkeypatch):
    monkeypatch.setattr(bic, "MOST_SEGMENTS", 15)
    stream, speakers = talk(1, np.random.default_rng(0).integers(3, size=60), apart=3, length=100)
    clusters = bic.BicClusters([stream], 100 * np.arange(61), mvbic)
    agglomerate(clusters, 3, 3)
    assert agreement(clusters.finish(), speakers) == 1


def test_speech_detection_keeps_short_pauses_and_drops_long_ones():
    rng = np.random.default_rng(0)
    lengths = [200, 300, 20, 300, 150, 100, 200]
    loud = np.repeat([0, 1, 0, 1, 0, 1, 0], lengths)
    energy = -7 + loud * rng.normal(4, 0.7, len(loud)) + rng.normal(0, 0.1, len(loud))
    found = detect_speech(energy, rng.normal(size=(len(loud), 13)))
    assert found.tolist() == np.repeat([0, 1, 1, 1, 0, 1, 0], lengths).astype(bool).tolist()
