"""Clustering the memory a little at each step, under labels that last."""

from collections.abc import Sequence, Set
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from diafuse.dsp.units import Ints
from diafuse.fusion.clustering import agglomerate
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import load_network
from diafuse.methods.fused.clustering import overcluster
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.counting import prune
from diafuse.methods.fused.online.memory import Segment
from diafuse.methods.fused.similarity import Similarity
from diafuse.methods.fused.statistics import find_neighbours

OPEN_SEGMENTS = 10  # the newest, which are clustered afresh at every step
REVIEW_STEPS = 4  # so often, one speaker's segments are too


def recluster(memory: Sequence[Segment], similarity: Similarity, step: int, by_voice: bool) -> Ints:
    """Each segment's speaker, from 0.

    Older segments start from the clusters that they had. The speakers take turns at being broken up, so that
    two who were taken for one are parted in time, and no step pays for clustering everything. Embeddings
    count only if `by_voice`.
    """
    labels = np.array([each.cluster for each in memory])
    afresh = labels < 0
    afresh[-OPEN_SEGMENTS:] = True
    if step % REVIEW_STEPS == 0:
        afresh |= labels == step // REVIEW_STEPS % max(int(labels.max()) + 1, 1)
    rows = np.flatnonzero(afresh)
    labels[rows] = labels.max() + 1 + overcluster(similarity, rows, config.LINKAGE_STOP)

    embeddings = np.zeros((len(memory), 1), np.float32)
    if voices := {
        row: each.vectors["voice"] for row, each in enumerate(memory) if by_voice and "voice" in each.vectors
    }:
        embeddings = np.zeros((len(memory), len(next(iter(voices.values())))), np.float32)
        embeddings[list(voices)] = list(voices.values())
    clusters = Clusters(similarity, find_neighbours(similarity), labels, embeddings, load_network("merging"))
    agglomerate(clusters)
    prune(clusters, load_network("counting"), len(memory) - 1 in voices)
    labels = np.unique(clusters.labels, return_inverse=True)[1]
    for each, label in zip(memory, labels.tolist(), strict=True):
        each.cluster = label
    return labels


def match_labels(memory: Sequence[Segment], taken: Set[int]) -> list[int]:
    """For each cluster, the label that agrees best with those given out, or else one that is not taken."""
    given = sorted({each.label for each in memory} - {-1})
    shared = np.zeros((max(each.cluster for each in memory) + 1, len(given)))
    for each in memory:
        if each.label >= 0:
            shared[each.cluster, given.index(each.label)] += each.stop - each.start
    matches = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    labels = {int(cluster): given[column] for cluster, column in matches if shared[cluster, column]}
    unused = (label for label in count() if label not in taken and label not in labels.values())
    matched = set(labels)
    for each in memory:
        if each.cluster not in labels:
            labels[each.cluster] = next(unused)
        if each.cluster not in matched:
            each.label = labels[each.cluster]
    return [labels[cluster] for cluster in range(len(shared))]
