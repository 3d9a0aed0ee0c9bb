"""Teaching the standing network which of the groups that linking leaves are speakers."""

from collections.abc import Iterator, Sequence

import judges
import numpy as np
import torch
from corpus import Lesson
from judges import Examples
from scipy.optimize import linear_sum_assignment
from variants import Variant, vary

from diafuse.dsp.units import Bools
from diafuse.methods.fused.classifiers import Weights
from diafuse.methods.fused.clustering import Linker
from diafuse.methods.fused.clusters import SECONDS, Groups
from diafuse.methods.fused.counting import dissolve, features
from diafuse.methods.fused.embeddings import Listener

UNITS = (64, 32)
EPOCHS, PASSES = 5, 16
VOICE_CHANCE = 0.7
OWN_SHARE = 0.4  # of a group that a speaker must fill for it to stand for them
SCRAP_COST, SCRAP_SECONDS = 2.0, 15.0  # a label made of scraps is worse than a few words given to another
EARLY_LOOKS = 0.15  # at a true speaker while scraps are still about, beside one when all are gone


def train(lessons: Sequence[Lesson], linking: Weights) -> Weights:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    variants = filter(None, (vary(lesson, rng) for lesson in list(lessons) * PASSES))
    examples = [each for variant in variants for each in _examples(variant, linking, rng)]
    return judges.fit(judges.stack(examples), UNITS, EPOCHS)


def _examples(variant: Variant, linking: Weights, rng: np.random.Generator) -> Iterator[Examples]:
    """Dissolve the groups that are no speakers, plainest first. Take each as it goes, and the rest last."""
    voiced = "voice" in variant.evidence.weights or rng.random() < VOICE_CHANCE
    voices = Listener(variant.evidence, variant.voices.__getitem__ if voiced else None)
    groups = Linker(variant.evidence, voices, linking).candidates()
    while len(groups) > 1:
        rows, inputs = features(groups)
        stands = _stands(variant, groups)[rows]
        seconds = groups.sizes[rows, SECONDS]
        scrap = ~stands * (1 - seconds / SCRAP_SECONDS).clip(0)
        matter = 1 + np.minimum(seconds, 60) / 15 + SCRAP_COST * scrap  # a wrong count, and the seconds lost
        if stands.all():
            yield inputs, stands, matter
            return
        plainest = np.where(
            stands, -np.inf, groups.odds[rows].max(axis=1) + rng.normal(size=len(rows))
        ).argmax()
        taken = stands & (rng.random(len(rows)) < EARLY_LOOKS / (~stands).sum())
        taken[plainest] = True
        yield inputs[taken], stands[taken], matter[taken]
        dissolve(groups, rows[plainest])


def _stands(variant: Variant, groups: Groups) -> Bools:
    """Which groups are the best of some speaker's."""
    talk = variant.talk(groups.labels)[: len(groups.alive)]
    talk *= talk > OWN_SHARE * groups.sizes[:, SECONDS, None]
    rows, speakers = linear_sum_assignment(talk, maximize=True)
    return np.isin(np.arange(len(talk)), rows[talk[rows, speakers] > 0])
