"""Teaching the counting network which of the clusters that merging leaves are speakers."""

import math
from collections.abc import Iterator, Sequence

import classifiers
import numpy as np
import torch
from classifiers import Examples
from corpus import Sample, on_demand
from scipy.optimize import linear_sum_assignment
from variants import Variant, vary

from diafuse.dsp.units import Bools
from diafuse.methods.fused.classifiers import Network
from diafuse.methods.fused.clustering import Merger
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.counting import dissolve, features
from diafuse.methods.fused.statistics import SECONDS

UNITS = (64, 32)
EPOCHS, PASSES = 5, 16
VOICE_CHANCE = 0.7
OWN_SHARE = 0.4  # of a cluster that a speaker must fill for it to be theirs
SCRAP_COST, SCRAP_SECONDS = 2.0, 15.0  # a label made of scraps is worse than a few words given to another
EARLY_LOOKS = 0.15  # at a true speaker while scraps are still about, beside one when all are gone


def train(samples: Sequence[Sample], merging: Network, effort: float) -> Network:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    variants = filter(None, (vary(sample, rng) for sample in list(samples) * math.ceil(PASSES * effort)))
    examples = [each for variant in variants for each in _examples(variant, merging, rng)]
    return classifiers.fit("counting", examples, UNITS, math.ceil(EPOCHS * effort))


def _examples(variant: Variant, merging: Network, rng: np.random.Generator) -> Iterator[Examples]:
    """Dissolve the clusters that are no speakers, plainest first. Take each as it goes, and the rest last."""
    voiced = "voice" in variant.similarity.weights or rng.random() < VOICE_CHANCE
    voices = on_demand(variant.similarity.segments, variant.voices if voiced else None)
    clusters = Merger(variant.similarity, voices, merging).candidates()
    while len(clusters) > 1:
        rows, inputs = features(clusters)
        speakers = _are_speakers(variant, clusters)[rows]
        seconds = clusters.sizes[rows, SECONDS]
        scrap = ~speakers * (1 - seconds / SCRAP_SECONDS).clip(0)
        matter = 1 + np.minimum(seconds, 60) / 15 + SCRAP_COST * scrap  # a wrong count, and the seconds lost
        if speakers.all():
            yield inputs, speakers, matter
            return
        plainest = np.where(
            speakers, -np.inf, clusters.odds[rows].max(axis=1) + rng.normal(size=len(rows))
        ).argmax()
        taken = speakers & (rng.random(len(rows)) < EARLY_LOOKS / (~speakers).sum())
        taken[plainest] = True
        yield (
            {name: np.broadcast_to(own, len(rows))[taken] for name, own in inputs.items()},
            speakers[taken],
            matter[taken],
        )
        dissolve(clusters, rows[plainest])


def _are_speakers(variant: Variant, clusters: Clusters) -> Bools:
    """Which clusters are the best of some speaker's."""
    talk = variant.talk(clusters.labels)[: len(clusters.alive)]
    talk *= talk > OWN_SHARE * clusters.sizes[:, SECONDS, None]
    rows, columns = linear_sum_assignment(talk, maximize=True)
    return np.isin(np.arange(len(talk)), rows[talk[rows, columns] > 0])
