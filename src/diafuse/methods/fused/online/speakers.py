"""Clustering the memory a little at each step, under labels that last."""

from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from diafuse.dsp.units import Floats, Ints
from diafuse.fusion.clustering import agglomerate
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import load_network
from diafuse.methods.fused.clustering import overcluster
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.counting import prune
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.online.memory import Segment
from diafuse.methods.fused.similarity import Similarity
from diafuse.methods.fused.statistics import find_neighbours
from diafuse.methods.fused.voice_clustering import merge, reassign

OPEN_SEGMENTS = 10  # the newest, which are clustered afresh at every step
REVIEW_STEPS = 4  # so often, one speaker's segments are too


def recluster(memory: Sequence[Segment], similarity: Similarity, step: int, voices: Floats) -> Ints:
    """Each segment's speaker, from 0. `voices` has each one's embedding, or zeros.

    Older segments start from the clusters that they had. The speakers take turns at being broken up, so that
    two who were taken for one are parted in time, and no step pays for clustering everything.
    """
    labels: Ints = np.array([each.cluster for each in memory])
    afresh = labels < 0
    afresh[-OPEN_SEGMENTS:] = True
    if step % REVIEW_STEPS == 0:
        afresh |= labels == step // REVIEW_STEPS % max(int(labels.max()) + 1, 1)
    rows = np.flatnonzero(afresh)
    if voices[-1].any() and "place" not in similarity.weights:
        labels[rows] = labels.max() + 1 + np.arange(len(rows))
        labels = _by_voice(similarity, labels, voices)
    else:
        labels[rows] = labels.max() + 1 + overcluster(similarity, rows, config.LINKAGE_STOP)
        labels = _by_streams(similarity, labels, voices)
    labels = np.unique(labels, return_inverse=True)[1]
    for each, label in zip(memory, labels.tolist(), strict=True):
        each.cluster = label
    return labels


def _by_voice(similarity: Similarity, labels: Ints, voices: Floats) -> Ints:
    embeddings = Embeddings(replace(similarity.segments, vectors={"voice": voices}), None)
    merged = merge(similarity.segments, embeddings, labels, config.SMALL_CLUSTER_MARGIN)
    return reassign(similarity, embeddings, merged).argmax(axis=1)


def _by_streams(similarity: Similarity, labels: Ints, voices: Floats) -> Ints:
    clusters = Clusters(similarity, find_neighbours(similarity), labels, voices, load_network("merging"))
    agglomerate(clusters)
    return prune(clusters, load_network("counting"), bool(voices[-1].any())).labels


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
