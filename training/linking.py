"""Teaching the linking network which groups of pieces are one person."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import judges
import numpy as np
import torch
from corpus import Lesson
from judges import Examples
from variants import Variant, vary

from diafuse.dsp.units import Bools, Ints
from diafuse.methods.fused.classifiers import Weights
from diafuse.methods.fused.clustering import group
from diafuse.methods.fused.clusters import SECONDS, Groups, Neighbours, find_neighbours
from diafuse.methods.fused.segments import Pieces
from diafuse.methods.fused.similarity import Evidence

INPUTS, UNITS = 83, (96, 48)
EPOCHS = 5
PASSES = (1, 7)  # over the lessons, round by round
QUOTAS = (1, 2, 2, 3, 4, 6, 10)  # pieces of each group that the voice model has heard


def train(lessons: Sequence[Lesson]) -> Weights:
    """Train in rounds. Each gathers the pairs that the last round's network meets."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    weights = judges.weights(judges.network(INPUTS, UNITS))
    for passes in PASSES:
        variants = filter(None, (vary(lesson, rng) for lesson in list(lessons) * passes))
        examples = [each for variant in variants for each in _examples(variant, weights, rng)]
        weights = judges.fit(judges.stack(examples), UNITS, EPOCHS)
    return weights


def _examples(variant: Variant, network: Weights, rng: np.random.Generator) -> Iterator[Examples]:
    """Merge in the network's order but never wrongly, taking pairs on the way, with and without voices."""
    evidence, shares, voices = variant.evidence, variant.shares, variant.voices
    # Sometimes the meeting is cut in two, as if its parts lay far apart in a long one.
    late = np.arange(len(shares)) > (rng.uniform(0.2, 0.8) if rng.random() < 0.3 else 1) * len(shares)
    evidence, neighbours = _cut(evidence, late)
    stop, parts = rng.uniform(0.7, 1.2), [np.flatnonzero(side) for side in (~late, late) if side.any()]
    labels = np.concatenate([rows[0] + group(evidence, rows, stop) for rows in parts])

    groups = Groups(evidence, neighbours, labels, 0 * voices, network)
    due = len(groups)
    while len(groups) > 1:
        talk = variant.talk(groups.labels)[: len(groups.alive)]
        who, side = talk.argmax(axis=1), np.bincount(groups.labels, late, len(talk)) > 0
        order = groups.odds + rng.normal(0, 0.5, (len(who), len(who))) - 20 * (side[:, None] != side)
        order[who[:, None] != who] = -np.inf
        finished = not np.isfinite(order.max())
        if finished or len(groups) <= due:
            due = int(0.75 * len(groups))
            for quota in (0, rng.choice(QUOTAS)):
                heard = _heard(groups.labels, evidence.pieces, quota, rng)[:, None] * voices
                snapshot = Groups(evidence, neighbours, groups.labels, heard, network)
                yield _sample(snapshot, who[groups.alive], rng)
        if finished:
            return
        groups.merge(*divmod(int(order.argmax()), len(order)))


def _cut(evidence: Evidence, late: Bools) -> tuple[Evidence, Neighbours]:
    """Forget which early pieces were near late ones."""

    def together(pairs: Ints) -> Bools:
        return late[pairs[:, 0]] == late[pairs[:, 1]]

    near, pieces = find_neighbours(evidence), evidence.pieces
    same, different = (pairs[together(pairs)] for pairs in (pieces.same, pieces.different))
    return (
        replace(evidence, pieces=replace(pieces, same=same, different=different)),
        Neighbours(near.pairs[together(near.pairs)], near.scores[together(near.pairs)]),
    )


def _heard(labels: Ints, pieces: Pieces, quota: int, rng: np.random.Generator) -> Bools:
    """About `quota` long pieces of most groups."""
    heard, merit = np.zeros(len(labels), bool), pieces.lengths * rng.uniform(0.6, 1, len(labels))
    for label in np.unique(labels) if quota else ():
        members = np.flatnonzero(labels == label)
        heard[members[np.argsort(-merit[members])[: max(quota + rng.integers(-1, 2), 1)]]] = (
            rng.random() < 0.93
        )
    return heard


def _sample(groups: Groups, who: Ints, rng: np.random.Generator) -> Examples:
    """Some of the pairs, favouring long groups and close calls, weighted to make up for those left out."""
    a, b = np.triu_indices(len(who), 1)
    same, seconds = who[a] == who[b], np.minimum(groups.sizes[a, SECONDS], groups.sizes[b, SECONDS])
    close = np.where(same | (groups.odds[a, b] > -5), 2, 0.5)
    chance = np.minimum(close * np.sqrt(seconds / 6) * min(100 / len(a), 1), 1)
    taken = rng.random(len(a)) < chance
    matter = np.sqrt(np.minimum(seconds, 12)) * min(60 / len(a), 1) / chance
    return groups.features(a[taken], b[taken]), same[taken], matter[taken]
