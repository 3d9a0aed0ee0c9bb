"""The weighting rules, against answers worked out by hand or by search."""

import numpy as np
import pytest

from diafuse.errors import InputError
from diafuse.fusion.weights import RULES, anguera, fixed, mvbic


def test_anguera_weighs_by_inverse_root_mean_square():
    scores = np.array([[1.0, 10.0, -20.0], [-7.0, -10.0, -20.0]])  # P = 25, 100 and 400
    assert anguera(scores) == pytest.approx([4 / 7, 2 / 7, 1 / 7])


def test_mvbic_recovers_inverse_variance_weights():
    rng = np.random.default_rng(0)
    truth = rng.normal(5, 3, (200_000, 1))
    scores = truth + rng.normal(size=(200_000, 3)) * np.sqrt([1, 2, 4])
    weights = mvbic(scores)
    assert weights == pytest.approx([4 / 7, 2 / 7, 1 / 7], abs=0.01)
    assert np.var(scores @ weights) == pytest.approx(9 + 4 / 7, rel=0.01)  # eq. 4


def test_mvbic_by_hand():
    # S is proportional to [[2, 1], [1, 5]], so S^-1 1 is proportional to [4, 1].
    scores = np.array([[1.0, 2.0], [1.0, -1.0], [-1.0, -2.0], [-1.0, 1.0]])
    assert mvbic(scores) == pytest.approx([0.8, 0.2], abs=1e-5)


def test_copies_of_a_stream_share_its_mvbic_weight():
    scores = np.random.default_rng(1).normal(size=(500, 2)) * [1, 2]
    first, second = mvbic(scores)
    assert mvbic(scores[:, [0, 0, 1]]) == pytest.approx([first / 2, first / 2, second], abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_no_weights_from_zero_up_vary_less_than_mvbic(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(50, 1)) * rng.uniform(0.5, 4, 3) + rng.normal(size=(50, 3))
    rivals = rng.dirichlet([0.2] * 3, 3000)
    assert np.var(scores @ mvbic(scores)) <= np.var(scores @ rivals.T, axis=0).min() + 1e-6


@pytest.mark.parametrize("rule", RULES.values())
@pytest.mark.parametrize("pairs", [0, 1, 2, 3, 40])
def test_weights_are_shares_whatever_the_scores(rule, pairs):
    rng = np.random.default_rng(pairs)
    noise = rng.normal(size=(pairs, 4))
    barred = np.vstack([noise, np.full(4, -np.inf)])
    for scores in (
        noise,
        0 * noise,
        1 + 0 * noise,
        noise[:, [0, 0, 0, 0]],
        noise * [1e-8, 1, 1e8, 0],
        barred,
    ):
        weights = rule(scores)
        assert weights.shape == (4,) and (weights >= 0).all() and weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("rule", [anguera, mvbic])
def test_a_stream_that_says_nothing_gets_no_weight(rule):
    assert rule(np.array([[1.0, 0.0], [-3.0, 0.0], [2.0, 0.0]])).tolist() == [1, 0]


def test_fixed_weights_follow_the_names():
    assert fixed({"delay": 1, "mfcc": 3}, ["mfcc", "level", "delay"]).tolist() == [0.75, 0, 0.25]


@pytest.mark.parametrize("mapping", [{"voice": 1}, {"mfcc": -1}, {"mfcc": 0}, {"mfcc": np.nan}, {}])
def test_unusable_fixed_weights_are_refused(mapping):
    with pytest.raises(InputError):
        fixed(mapping, ["mfcc"])
