"""The one agglomerative loop behind every method."""

import sys
from typing import Protocol

import numpy as np

from diafuse.dsp.units import Floats


class Mergeable(Protocol):
    """A set of clusters that knows how alike its members are, and how to merge two."""

    def __len__(self) -> int:
        """How many clusters are left."""

    def scores(self) -> Floats:
        """Square; positive for pairs that should merge, -inf on the diagonal and for retired rows."""

    def merge(self, keep: int, drop: int) -> None:
        """Merge two clusters, given as rows of the latest `scores()`."""


def agglomerate(clusters: Mergeable, fewest: int = 1, most: int = sys.maxsize) -> None:
    """Merge the best pair while its score is positive, ending with between `fewest` and `most` clusters."""
    while len(clusters) > fewest:
        scores = clusters.scores()
        keep, drop = sorted(divmod(int(np.argmax(scores)), len(scores)))
        if scores[keep, drop] <= 0 and len(clusters) <= most:
            return
        clusters.merge(keep, drop)
