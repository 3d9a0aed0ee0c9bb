"""Clusters' sufficient statistics. They are sums, so merging two clusters is adding them."""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.fusion.calibration import cosines
from diafuse.methods.fused import config
from diafuse.methods.fused.similarity import Similarity

# For two clusters, each is a sum over their pairs of segments, weighted by the two lengths.
PAIRS, FUSED, SPECTRUM, VOICE_PAIRS, VOICE, NEAR_PAIRS, NEAR_FUSED, SAME, DIFFERENT, JOINED = range(10)
PARTS = slice(
    10, None
)  # one for each of `Similarity.parts`; in these alone, a segment also pairs with itself
# For one cluster, each is a sum over its segments.
SECONDS, COUNT, CONFIDENT_SECONDS, VOICE_SECONDS, VOICE_COUNT = range(5)


@dataclass(frozen=True)
class Neighbours:
    """The pairs of segments that are near in time, and their fused scores."""

    pairs: Ints  # (pairs, 2)
    scores: Floats  # (pairs,)


def find_neighbours(similarity: Similarity) -> Neighbours:
    starts = similarity.segments.spans[:, 0]
    reach = np.searchsorted(starts, starts + config.NEAR_FRAMES)
    pairs = np.array([(i, j) for i, stop in enumerate(reach) for j in range(i + 1, stop)], int).reshape(-1, 2)
    return Neighbours(pairs, cosines(similarity.fused, pairs))


def accumulate(
    similarity: Similarity, neighbours: Neighbours, labels: Ints, embeddings: Floats
) -> tuple[Floats, Floats]:
    """The sums over pairs, (clusters, clusters, sums), and those over segments, (clusters, 5)."""
    segments, count = similarity.segments, labels.max() + 1
    seconds = segments.seconds
    embedded = (np.count_nonzero(embeddings, axis=1) > 0).astype(np.float32)
    ones = np.ones_like(seconds)
    rows = np.flatnonzero(labels >= 0)
    members = np.arange(count)[:, None] == labels[rows]
    weights = members * seconds[rows]
    sums = np.zeros((count, count, PARTS.start + len(similarity.parts)), np.float32)

    plain = [ones[:, None], similarity.fused, similarity.spectrum, embedded[:, None], embeddings]
    for index, vectors in enumerate(plain):
        totals, selves = weights @ vectors[rows], np.square(weights) @ np.square(vectors[rows]).sum(axis=1)
        sums[..., index] = totals @ totals.T - np.diag(selves)

    for index, vectors in enumerate(similarity.parts, PARTS.start):
        totals = weights @ vectors[rows]
        sums[..., index] = totals @ totals.T

    for index, pairs, values in (
        (NEAR_PAIRS, neighbours.pairs, 1),
        (NEAR_FUSED, neighbours.pairs, neighbours.scores),
        (SAME, segments.same, 1),
        (DIFFERENT, segments.different, 1),
        (JOINED, segments.joined, 1),
    ):
        a, b = labels[pairs.T]
        kept = (a >= 0) & (b >= 0)
        amounts = (seconds[pairs[:, 0]] * seconds[pairs[:, 1]] * values)[kept]
        one_way = np.bincount((a * count + b)[kept], amounts, count**2).reshape(count, count)
        sums[..., index] = one_way + one_way.T

    each = np.column_stack([seconds, ones, seconds * segments.confidence, seconds * embedded, embedded])
    return sums, members @ each[rows]
