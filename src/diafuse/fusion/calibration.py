"""From a stream's vectors to scores on one scale, learnt from the meeting itself.

The teacher is a set of pairs known, with some errors, to be the same speaker or different speakers.
"""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.fusion.weights import mvbic

MOST_WHITENED = 256  # dimensions; longer vectors are only centred
PRIOR_PAIRS = 4.0  # the weight of the belief that different speakers' vectors are unrelated
LEAST_GAP = 0.02  # between the mean cosines of the two kinds of pair
LEAST_SPREAD = 0.02  # of cosines within a kind
TRUSTED = 1.2  # d'; a stream that parts the pairs this well is trusted almost fully
TINY = 1e-9


def whiten(vectors: Floats, weights: Floats | Ints, same: Ints) -> Floats:
    """Centre vectors and whiten them, so that two of one speaker lie about 1 apart.

    The fewer the pairs in `same` beside the dimensions, the more their spread is shrunk to its diagonal.
    """
    vectors = vectors.astype(np.float32)
    vectors -= (weights / weights.sum()).astype(np.float32) @ vectors
    dimensions, paired = vectors.shape[1], len(np.unique(same))
    if not 0 < dimensions <= MOST_WHITENED:
        return vectors
    steps = vectors[same[:, 0]] - vectors[same[:, 1]]
    scale = np.sqrt((np.square(steps).sum(axis=0) + 2 * vectors.var(axis=0)) / (len(steps) + 1)) + TINY
    steps /= scale
    shrinkage = 0.2 + 0.8 * dimensions / (dimensions + paired)
    spread = (1 - shrinkage) * (steps.T @ steps) / (len(steps) + 1) + shrinkage * np.eye(dimensions)
    values, axes = np.linalg.eigh(spread)
    return vectors / scale @ (axes / np.sqrt(values * dimensions)).astype(np.float32)


def normalise(vectors: Floats, weights: Floats | Ints, same: Ints) -> Floats:
    """Whiten vectors and give them unit length."""
    vectors = whiten(vectors, weights, same)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + TINY)


def cosines(vectors: Floats, pairs: Ints) -> Floats:
    """The inner product of each pair of rows: (pairs,)."""
    chunks = np.array_split(pairs, len(pairs) // 1000 + 1)
    return np.concatenate([np.einsum("pd,pd->p", vectors[c[:, 0]], vectors[c[:, 1]]) for c in chunks])


@dataclass(frozen=True)
class Calibration:
    """A score's two Gaussians, of equal variance: one for the same speaker and one for different speakers."""

    same: float
    different: float
    spread: float

    @property
    def separation(self) -> float:
        """The distance between the two means, in deviations (d')."""
        return (self.same - self.different) / self.spread

    def position(self, scores: Floats) -> Floats:
        """Scores on a line where different speakers average -1 and the same speaker +1."""
        return (2 * scores - self.same - self.different) / (self.same - self.different)

    @property
    def slope(self) -> float:
        """What a unit of the score adds to the log-likelihood ratio."""
        return (self.same - self.different) / self.spread**2

    def log_ratio(self, scores: Floats) -> Floats:
        """log p(score | same) - log p(score | different)."""
        return self.slope * (scores - (self.same + self.different) / 2)


def calibrate(same: Floats, different: Floats) -> Calibration:
    """Fit the two Gaussians to the cosines of each kind of pair. Either may be empty."""
    low = float(different.sum() / (len(different) + PRIOR_PAIRS))
    high = float((same.sum() + 0.3) / (len(same) + 1))
    squares = np.square(same - high).sum() + np.square(different - low).sum() + 0.2**2
    spread = float(np.sqrt(squares / (len(same) + len(different) + 1)))
    return Calibration(max(high, low + LEAST_GAP), low, max(spread, LEAST_SPREAD))


def balanced(scores: Floats, separations: Floats) -> Floats:
    """Weights that give every stream that knows something an equal say: (pairs, streams) -> (streams,).

    The teacher errs where the spectrum errs, so weights fitted to it (Fisher's discriminant) overrate the
    spectrum. Here it only sets a trust t = tanh(d' / TRUSTED) for each stream. With the scores at unit
    variance and their correlation R, the weights are R^-1 t, none negative: MVBIC for streams that hold
    t of the signal each. So noise gets no weight, and copies share one.
    """
    trust = np.tanh(separations / TRUSTED) if separations.max() > TRUSTED / 4 else 1.0
    gains = trust * (scores.std(axis=0) if len(scores) else 1.0) + TINY
    weights = mvbic(scores / gains) / gains
    return weights / weights.sum()
