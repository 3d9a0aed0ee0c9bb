"""Gaussian mixtures with diagonal covariance, and the BIC that needs no penalty."""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import Floats

FIRST_ITERATIONS = 20  # of EM, for a mixture on frames that are new to it; with fewer, too little merges
ITERATIONS = 3  # of EM, for one whose frames have changed a little
LEAST_LOG = -60.0  # a Gaussian further behind the best is rounded up, to keep clear of slow subnormals


def moments(features: Floats) -> Floats:
    """Each frame as [1, x, x^2], so that scoring and training are each one matrix product.

    (frames, dimensions) -> (frames, 1 + 2 * dimensions). Everything in this module takes frames in this form.
    """
    return np.hstack([np.ones((len(features), 1)), features, np.square(features)], dtype=np.float32)


@dataclass(frozen=True)
class Mixture:
    """A mixture, held as the summed `moments` of each Gaussian's frames: (gaussians, 1 + 2 * dimensions)."""

    sums: Floats
    floor: float  # the least variance

    @classmethod
    def train(cls, frames: Floats, gaussians: int, floor: float) -> Mixture:
        """Fit a new mixture, starting from equal slices of the frames in order of their first feature."""
        slices = np.array_split(np.argsort(frames[:, 1], kind="stable"), gaussians)
        return cls(np.array([frames[rows].sum(axis=0) for rows in slices]), floor).retrain(
            frames, FIRST_ITERATIONS
        )

    def retrain(self, frames: Floats, iterations: int = ITERATIONS) -> Mixture:
        """Run EM from this mixture."""
        if len(self.sums) == 1:
            return Mixture(frames.sum(axis=0, keepdims=True, dtype=float), self.floor)
        mixture = self
        for _ in range(iterations):
            shares, _ = mixture._densities(frames)
            shares /= shares.sum(axis=0)
            mixture = Mixture(shares @ frames, self.floor)
        return mixture

    def join(self, other: Mixture) -> Mixture:
        """The Gaussians of both, weighted by their frames."""
        return Mixture(np.vstack([self.sums, other.sums]), self.floor)

    def log_likelihood(self, frames: Floats) -> Floats:
        """log p(frame) -> (frames,)."""
        densities, scale = self._densities(frames)
        return np.log(densities.sum(axis=0)) + scale

    def _densities(self, frames: Floats) -> tuple[Floats, Floats]:
        """Weighted densities (gaussians, frames) over each frame's largest, and the log of that (frames,)."""
        counts = self.sums[:, :1].astype(float) + 1e-6
        means, squares = np.hsplit(self.sums[:, 1:] / counts, 2)
        precisions = 1 / np.maximum(squares - means**2, self.floor)
        constants = (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(axis=1, keepdims=True) / 2
        terms = [constants + np.log(counts / counts.sum()), means * precisions, -precisions / 2]
        logs = np.hstack(terms, dtype=np.float32) @ frames.T
        largest = logs.max(axis=0)
        logs -= largest
        return np.exp(np.maximum(logs, LEAST_LOG, out=logs), out=logs), largest


def delta_bic(first: Mixture, first_frames: Floats, second: Mixture, second_frames: Floats) -> float:
    """log p(A and B | one model) - log p(A | its own) - log p(B | its own) (Ajmera and Wooters 2003).

    The one model has the Gaussians of both, so the penalty for parameters cancels. Positive means merge.
    """
    pooled = np.vstack([first_frames, second_frames])
    together = first.join(second).retrain(pooled, FIRST_ITERATIONS).log_likelihood(pooled).sum(dtype=float)
    apart = first.log_likelihood(first_frames).sum(dtype=float)
    return float(together - apart - second.log_likelihood(second_frames).sum(dtype=float))
