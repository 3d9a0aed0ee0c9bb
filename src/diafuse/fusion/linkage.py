"""Average linkage on a matrix of scores."""

import numpy as np

from diafuse.dsp.units import Floats, Ints


class AverageLinkage:
    """Clusters for `agglomerate` whose score is the weighted mean of their members' scores."""

    def __init__(self, scores: Floats, weights: Floats | Ints) -> None:
        self.labels = np.arange(len(scores))
        self._scores, self._weights = scores.copy(), weights.astype(float)
        np.fill_diagonal(self._scores, -np.inf)

    def __len__(self) -> int:
        return int(np.count_nonzero(self._weights))

    def scores(self) -> Floats:
        return self._scores

    def merge(self, keep: int, drop: int) -> None:
        scores, weights = self._scores, self._weights
        share = weights[keep] / (weights[keep] + weights[drop])
        scores[keep] = scores[:, keep] = share * scores[keep] + (1 - share) * scores[drop]
        scores[drop] = scores[:, drop] = -np.inf
        weights[keep], weights[drop] = weights[keep] + weights[drop], 0
        self.labels[self.labels == drop] = keep
