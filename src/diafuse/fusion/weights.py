"""Rules that weigh streams from the scores they give to pairs of clusters.

Each rule maps (pairs, streams) to (streams,), not negative and adding to 1. Pairs with a score that is not
finite are left out. A stream that tells no pairs apart gets no weight; if none does, the weights are equal.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.errors import InputError

type Rule = Callable[[Floats], Floats]

RIDGE = 1e-6  # share of each variance added to it, so that copies of a stream split its weight evenly
ROUNDING = 1e-9  # a spread this small beside the scores themselves is rounding error


def equal(scores: Floats) -> Floats:
    """The same weight for every stream."""
    return np.full(scores.shape[1], 1 / scores.shape[1])


def anguera(scores: Floats) -> Floats:
    """Weights that bring all streams to one scale (Anguera et al. 2007, eq. 3 and 4).

    W_i is proportional to 1 / sqrt(P_i), where P_i is the mean of stream i's squared scores. They are not
    centred, so the threshold for merging stays at 0.
    """
    scale = np.linalg.norm(_finite(scores), axis=0)  # sqrt(P_i), up to a factor that all streams share
    if not scale.any():
        return equal(scores)
    inverse = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
    return inverse / inverse.sum()


def mvbic(scores: Floats) -> Floats:
    """The weights whose sum of scores varies least (Park and Georgiou 2018, eq. 5).

    w = S^-1 1 / (1' S^-1 1), where S is the covariance of the streams. If each stream is one true score plus
    noise of its own, that weighs by inverse noise variance; so the streams must come on one scale. Where the
    formula gives a negative weight, the same variance is minimised over weights that are not negative.
    """
    finite = _finite(scores)
    if len(finite) < 2:
        return equal(scores)
    varies = finite.std(axis=0) > ROUNDING * np.abs(finite).max(axis=0)
    if not varies.any():
        return equal(scores)
    covariance = np.atleast_2d(np.cov(finite[:, varies], rowvar=False))
    weights = np.zeros(scores.shape[1])
    weights[varies] = _least_variance(covariance + RIDGE * np.diag(covariance.diagonal()))
    return weights / weights.sum()


RULES: Mapping[str, Rule] = {"anguera": anguera, "mvbic": mvbic, "equal": equal}


def fixed(mapping: Mapping[str, float], names: Sequence[str]) -> Floats:
    """A user's weights in the order of `names`, scaled to add to 1. A stream left out gets none."""
    if unknown := [name for name in mapping if name not in names]:
        raise InputError(f"a weight is given for {unknown[0]!r}, but the streams are {', '.join(names)}")
    weights = np.array([mapping.get(name, 0.0) for name in names], float)
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError(f"weights must be finite, not negative and not all zero: {dict(mapping)}")
    return weights / weights.sum()


def _finite(scores: Floats) -> Floats:
    return scores[np.isfinite(scores).all(axis=1)].astype(float)


def _least_variance(covariance: Floats) -> Floats:
    """The v >= 0 that minimises v'Sv - 2 * 1'v, which is eq. 5 before it is scaled to add to 1."""
    ones = np.ones(len(covariance))
    if ((free := np.linalg.solve(covariance, ones)) >= 0).all():
        return free
    from scipy.optimize import nnls  # slow to import, and seldom needed

    root = np.linalg.cholesky(covariance)
    return nnls(root.T, np.linalg.solve(root, ones))[0]
