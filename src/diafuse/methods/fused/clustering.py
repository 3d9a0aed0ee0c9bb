"""Clustering led by the cheap streams: they go first, and the voice model only for uncertain merges."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diafuse.dsp.units import Ints
from diafuse.fusion.clustering import agglomerate
from diafuse.fusion.linkage import AverageLinkage
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import Network, load_network
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.counting import prune, prune_to
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.similarity import Similarity
from diafuse.methods.fused.statistics import COUNT, SECONDS, Neighbours, find_neighbours

SECTION_SEGMENTS = 300  # compared all with all; about seven minutes
MOST_CLUSTERS = 200  # left open at once; past that, uncertain merges are settled before going on


def cluster(similarity: Similarity, embeddings: Embeddings, count: int | None = None) -> Ints:
    """Each segment's speaker, from 0. With `count`, there are that many speakers if the segments allow."""
    merger, counter = Merger(similarity, embeddings, load_network("merging")), load_network("counting")
    clusters = merger.candidates()
    if count is None:
        prune(clusters, counter, embeddings.available)
    else:
        starts = [merger.clusters(labels) for labels in _finer(similarity, clusters.labels, count)]
        worth = {start: prune_to(start, counter, count) for start in starts}
        clusters = max(starts, key=lambda start: (len(start), worth[start]))
    return np.unique(clusters.labels, return_inverse=True)[1]


def overcluster(similarity: Similarity, rows: Ints, stop: float) -> Ints:
    """Average linkage on the fused score, stopped early: too many clusters, but pure ones."""
    vectors = similarity.fused[rows]
    scores = similarity.fused_scale.position(vectors @ vectors.T)
    linkage = AverageLinkage(scores - stop, similarity.segments.lengths[rows])
    agglomerate(linkage)
    return linkage.labels


@dataclass(frozen=True)
class Merger:
    """Makes the merges that are sure."""

    similarity: Similarity
    embeddings: Embeddings
    network: Network

    @cached_property
    def _neighbours(self) -> Neighbours:
        return find_neighbours(self.similarity)

    def clusters(self, labels: Ints) -> Clusters:
        return Clusters(self.similarity, self._neighbours, labels, self.embeddings.vectors, self.network)

    def candidates(self) -> Clusters:
        """Clusters that are each surely one person: the speakers, and what might be more."""
        return self._embed_uncertain(self._by_halves(np.arange(len(self.similarity.segments))))

    def _merged(self, labels: Ints) -> Clusters:
        clusters = self.clusters(labels)
        agglomerate(clusters)
        return clusters

    def _by_halves(self, rows: Ints) -> Clusters:
        """Cluster some segments: in each half of them, and then across both."""
        labels = np.full(len(self.similarity.segments), -1)
        if len(rows) <= SECTION_SEGMENTS:
            labels[rows] = overcluster(self.similarity, rows, config.LINKAGE_STOP)
            return self._merged(labels)
        for half in np.array_split(rows, 2):
            clusters = self._by_halves(half)
            if len(clusters) > MOST_CLUSTERS // 2:
                clusters = prune(
                    self._embed_uncertain(clusters), load_network("counting"), self.embeddings.available
                )
            labels[half] = half[0] + clusters.labels[half]
        return self._merged(labels)

    def _embed_uncertain(self, clusters: Clusters) -> Clusters:
        """Embed more segments of the clusters whose merge is uncertain, and make the merges then sure."""
        for quota, fewest in config.EMBEDDING_ROUNDS if self.embeddings.available else ():
            large = clusters.sizes[:, COUNT] >= fewest
            uncertain = large & (clusters.odds[:, large] > config.UNCERTAIN_ODDS).any(axis=1)
            longest = np.argsort(-clusters.sizes[:, SECONDS] * uncertain, kind="stable")[
                : config.MOST_UNCERTAIN
            ]
            if self.embeddings.fill(
                clusters.labels, longest[uncertain[longest]], quota, self.similarity.fused
            ):
                clusters = self._merged(clusters.labels)
        return clusters


def _finer(similarity: Similarity, candidates: Ints, count: int) -> Iterator[Ints]:
    """Ever finer clusters in which to look for `count` speakers. The last has enough, if segments allow."""
    yield candidates
    if len(candidates) <= SECTION_SEGMENTS:
        yield overcluster(similarity, np.arange(len(candidates)), config.LINKAGE_STOP)
    yield _halved(candidates, 2 * count)


def _halved(labels: Ints, count: int) -> Ints:
    """Cut the largest cluster in two by time until there are `count`, or a cluster for each segment."""
    labels = np.unique(labels, return_inverse=True)[1]
    for new in range(labels.max() + 1, min(count, len(labels))):
        members = np.flatnonzero(labels == np.bincount(labels).argmax())
        labels[members[len(members) // 2 :]] = new
    return labels
