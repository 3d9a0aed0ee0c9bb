"""Clusters of segments, and a small network's log-odds that any two of them are one person.

No one threshold on the fused score counts speakers well: what a score means depends on how much each cluster
says, how alike its own segments are, whether the two take turns, and what the segmenter and the voice model
make of them.
"""

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import Inputs, Network, classify
from diafuse.methods.fused.pair_features import meeting_features, pair_features
from diafuse.methods.fused.similarity import Similarity
from diafuse.methods.fused.statistics import SECONDS, Neighbours, accumulate

PAIRS_AT_ONCE = 2000  # so that their inputs stay in the processor's cache


class Clusters:
    """Clusters for `agglomerate`, scored by how far the network's log-odds pass those of a sure merge.

    That bar rises with what is at stake, so that every sure merge risks the same seconds of error.

    `labels` gives each segment's cluster, or -1 to leave it out. `embeddings` has a row for each segment,
    of zeros if it has not been embedded.
    """

    def __init__(
        self,
        similarity: Similarity,
        neighbours: Neighbours,
        labels: Ints,
        embeddings: Floats,
        network: Network,
    ) -> None:
        self._similarity, self._network = similarity, network
        self.labels = np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))
        self._sums, self.sizes = accumulate(similarity, neighbours, self.labels, embeddings)
        self.alive = np.ones(len(self.sizes), bool)
        self._meeting, self._totals = meeting_features(similarity), self._sums.sum(axis=1)
        self.odds, self._scores = np.full((2, len(self.sizes), len(self.sizes)), -np.inf, np.float32)
        pairs = np.transpose(np.triu_indices(len(self.sizes), 1))
        for chunk in np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE + 1):
            self._score(*chunk.T)

    def __len__(self) -> int:
        return int(self.alive.sum())

    def scores(self) -> Floats:
        return self._scores

    def merge(self, keep: int, drop: int) -> None:
        self._sums[keep] += self._sums[drop]
        self._sums[:, keep] += self._sums[:, drop]
        self._totals[keep] += self._totals[drop]
        self.sizes[keep] += self.sizes[drop]
        self.labels[self.labels == drop] = keep
        self.alive[drop] = False
        self.odds[drop] = self.odds[:, drop] = self._scores[drop] = self._scores[:, drop] = -np.inf
        others = np.flatnonzero(self.alive)
        others = others[others != keep]
        self._score(np.full_like(others, keep), others)

    def features(self, a: Ints, b: Ints) -> Inputs:
        """The network's inputs for pairs of clusters, given as two of (pairs,)."""
        a, b = np.where(self.sizes[a, SECONDS] >= self.sizes[b, SECONDS], [a, b], [b, a])
        sums, sizes = (
            np.moveaxis(self._sums[[a, a, b], [b, a, b]], -1, 0),
            np.moveaxis(self.sizes[[a, b]], -1, 0),
        )
        rest = np.moveaxis(self._totals[[a, b]], -1, 0) - sums[:, :1] - sums[:, 1:]
        return {**pair_features(sums, sizes, rest, self._similarity), **self._meeting}

    def _score(self, a: Ints, b: Ints) -> None:
        odds = classify(self._network, self.features(a, b))
        self.odds[a, b] = self.odds[b, a] = odds
        at_stake = self.sizes[[a, b], SECONDS].min(axis=0).clip(1, 100)
        self._scores[a, b] = self._scores[b, a] = odds - config.SURE_ODDS - np.log(at_stake)
