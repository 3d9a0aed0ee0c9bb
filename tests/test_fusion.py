"""Calibration, the balanced weights and average linkage."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.stats import norm

from diafuse.fusion.calibration import balanced, calibrate, whiten
from diafuse.fusion.clustering import agglomerate
from diafuse.fusion.linkage import AverageLinkage


def test_calibration_recovers_the_likelihood_ratio():
    rng, scores = np.random.default_rng(0), np.linspace(-0.2, 0.6, 5)
    scale = calibrate(rng.normal(0.5, 0.2, 20_000), rng.normal(-0.1, 0.2, 20_000))
    expected = norm.logpdf(scores, 0.5, 0.2) - norm.logpdf(scores, -0.1, 0.2)
    assert scale.log_ratio(scores) == pytest.approx(expected, abs=0.1)
    assert scale.position(np.array([-0.1, 0.5])) == pytest.approx([-1, 1], abs=0.02)


def test_calibration_works_with_no_pairs():
    assert 0 < calibrate(np.empty(0), np.empty(0)).separation < np.inf


def test_whitened_vectors_of_one_speaker_lie_one_apart_in_any_units():
    vectors = np.random.default_rng(0).normal(size=(2000, 3)) * [1, 100, 0.01]
    standard = whiten(vectors, np.ones(2000), np.arange(2000).reshape(-1, 2))
    assert np.square(standard[::2] - standard[1::2]).mean(axis=0) == pytest.approx(1 / 3, rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_balanced_weights_shut_out_noise_and_share_among_copies(seed):
    rng = np.random.default_rng(seed)
    same = rng.random(3000) < 0.5
    a, b = (scale * (3 * same + rng.normal(size=3000)) for scale in (1, 50))

    def fused(*streams):
        separations = [abs(s[same].mean() - s[~same].mean()) / s[same].std() for s in streams]
        return np.column_stack(streams) @ balanced(np.column_stack(streams), np.array(separations))

    assert np.corrcoef(fused(a, b), a + b / 50)[0, 1] > 0.999
    assert np.corrcoef(fused(a, b, rng.normal(0, 1000, 3000)), fused(a, b))[0, 1] > 0.995
    assert np.corrcoef(fused(a, b, a), fused(a, b))[0, 1] > 0.9999


@pytest.mark.parametrize("seed", range(5))
def test_average_linkage_agrees_with_scipys(seed):
    distances = np.random.default_rng(seed).random(190)
    ours = AverageLinkage(0.4 - squareform(distances), np.ones(20))
    agglomerate(ours)
    theirs = hierarchy.fcluster(hierarchy.linkage(distances, "average"), 0.4, "distance")
    assert ((ours.labels[:, None] == ours.labels) == (theirs[:, None] == theirs)).all()


@pytest.mark.parametrize(("score", "expected"), [(1.0, 2), (-1.0, 4)])
def test_the_bounds_on_the_count_outrank_the_scores(score, expected):
    clusters = AverageLinkage(np.full((6, 6), score), np.ones(6))
    agglomerate(clusters, fewest=2, most=4)
    assert len(clusters) == expected
