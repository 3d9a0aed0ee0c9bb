"""Teaching the merging network which clusters of segments are one person."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import classifiers
import numpy as np
import torch
from classifiers import Examples
from corpus import Sample
from variants import Variant, vary

from diafuse.dsp.units import Bools, Ints
from diafuse.methods.fused.classifiers import Network
from diafuse.methods.fused.clustering import overcluster
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.pair_features import meeting_features, pair_features
from diafuse.methods.fused.segments import Segments
from diafuse.methods.fused.similarity import Similarity
from diafuse.methods.fused.statistics import SECONDS, Neighbours, accumulate, find_neighbours

UNITS = (96, 48)
EPOCHS = 5
PASSES = (1, 7)  # over the samples, round by round
QUOTAS = (1, 2, 2, 3, 4, 6, 10)  # segments of each cluster that the voice model has embedded


def train(samples: Sequence[Sample], effort: float) -> Network:
    """Train in rounds. Each gathers the pairs that the last round's network meets."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network = None
    for passes in PASSES:
        variants = filter(None, (vary(sample, rng) for sample in list(samples) * math.ceil(passes * effort)))
        examples = [
            each for variant in variants for each in _examples(variant, network or _untrained(variant), rng)
        ]
        network = classifiers.fit("merging", examples, UNITS, math.ceil(EPOCHS * effort))
    return network


def _untrained(variant: Variant) -> Network:
    """A network for whatever inputs the method now gives."""
    similarity, one = variant.similarity, np.zeros(len(variant.shares), int)
    sums, sizes = accumulate(similarity, find_neighbours(similarity), one, variant.voices)
    sums, sizes = (np.broadcast_to(each.reshape(-1, 1, 1), (each.size, 3, 1)) for each in (sums, sizes))
    inputs = {**pair_features(sums, sizes[:, :2], sums[:, :2], similarity), **meeting_features(similarity)}
    return classifiers.untrained("merging", inputs, UNITS)


def _examples(variant: Variant, network: Network, rng: np.random.Generator) -> Iterator[Examples]:
    """Merge in the network's order but never wrongly, taking pairs on the way, with and without voices."""
    similarity, shares, voices = variant.similarity, variant.shares, variant.voices
    # Sometimes the meeting is cut in two, as if its parts lay far apart in a long one.
    late = np.arange(len(shares)) > (rng.uniform(0.2, 0.8) if rng.random() < 0.3 else 1) * len(shares)
    similarity, neighbours = _cut(similarity, late)
    stop, parts = rng.uniform(0.7, 1.2), [np.flatnonzero(side) for side in (~late, late) if side.any()]
    labels = np.concatenate([rows[0] + overcluster(similarity, rows, stop) for rows in parts])

    clusters = Clusters(similarity, neighbours, labels, 0 * voices, network)
    due = len(clusters)
    while len(clusters) > 1:
        talk = variant.talk(clusters.labels)[: len(clusters.alive)]
        who, side = talk.argmax(axis=1), np.bincount(clusters.labels, late, len(talk)) > 0
        order = clusters.odds + rng.normal(0, 0.5, (len(who), len(who))) - 20 * (side[:, None] != side)
        order[who[:, None] != who] = -np.inf
        finished = not np.isfinite(order.max())
        if finished or len(clusters) <= due:
            due = int(0.75 * len(clusters))
            for quota in (0, rng.choice(QUOTAS)):
                embedded = _embedded(clusters.labels, similarity.segments, quota, rng)[:, None] * voices
                snapshot = Clusters(similarity, neighbours, clusters.labels, embedded, network)
                yield _pairs(snapshot, who[clusters.alive], rng)
        if finished:
            return
        clusters.merge(*divmod(int(order.argmax()), len(order)))


def _cut(similarity: Similarity, late: Bools) -> tuple[Similarity, Neighbours]:
    """Forget which early segments were near late ones."""

    def together(pairs: Ints) -> Bools:
        return late[pairs[:, 0]] == late[pairs[:, 1]]

    near, segments = find_neighbours(similarity), similarity.segments
    same, different = (pairs[together(pairs)] for pairs in (segments.same, segments.different))
    return (
        replace(similarity, segments=replace(segments, same=same, different=different)),
        Neighbours(near.pairs[together(near.pairs)], near.scores[together(near.pairs)]),
    )


def _embedded(labels: Ints, segments: Segments, quota: int, rng: np.random.Generator) -> Bools:
    """About `quota` long segments of most clusters."""
    embedded, merit = np.zeros(len(labels), bool), segments.lengths * rng.uniform(0.6, 1, len(labels))
    for label in np.unique(labels) if quota else ():
        members = np.flatnonzero(labels == label)
        embedded[members[np.argsort(-merit[members])[: max(quota + rng.integers(-1, 2), 1)]]] = (
            rng.random() < 0.93
        )
    return embedded


def _pairs(clusters: Clusters, who: Ints, rng: np.random.Generator) -> Examples:
    """Some of the pairs, favouring long clusters and close calls, weighted to make up for those left out."""
    a, b = np.triu_indices(len(who), 1)
    same, seconds = who[a] == who[b], np.minimum(clusters.sizes[a, SECONDS], clusters.sizes[b, SECONDS])
    close = np.where(same | (clusters.odds[a, b] > -5), 2, 0.5)
    chance = np.minimum(close * np.sqrt(seconds / 6) * min(100 / len(a), 1), 1)
    taken = rng.random(len(a)) < chance
    matter = np.sqrt(np.minimum(seconds, 12)) * min(60 / len(a), 1) / chance
    return clusters.features(a[taken], b[taken]), same[taken], matter[taken]
