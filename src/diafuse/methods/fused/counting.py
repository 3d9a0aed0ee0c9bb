"""Speaker counting: a small network says whether each cluster is a speaker, and the rest are dissolved.

No bar on a pair's odds settles this. A few seconds in which two people talk at once are a little like both
and not much like either, while a few seconds from a third person are like nobody.
"""

import numpy as np

from diafuse.dsp.units import Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import Inputs, Network, classify, named
from diafuse.methods.fused.clusters import Clusters
from diafuse.methods.fused.pair_features import as_likeness_input
from diafuse.methods.fused.statistics import SECONDS


def prune(clusters: Clusters, network: Network, voiced: bool) -> Clusters:
    """Dissolve the weakest cluster until all are likelier than not to be speakers.

    The network learnt from read speech. With no place, and unless it is `voiced`, given embeddings, it merges
    real voices too easily, and parts one that varies even where the segmenter finds no change of speaker.
    With place, it can overrule the voices of two people who sit close, so that is not left to it.
    """
    while len(clusters) > 1:
        rows, inputs = features(clusters)
        odds = classify(network, inputs)
        if not (voiced or inputs["meeting.has_place"]):
            odds += config.ODDS_WITHOUT_VOICE - config.AGREEMENT_ODDS * inputs["agreement.across"].clip(0)
        unlike = inputs["voice.likeness"] < as_likeness_input(config.OWN_VOICE_LIKENESS)
        odds[unlike & (clusters.sizes[rows, SECONDS] > config.OWN_VOICE_SECONDS)] = np.inf
        if odds.min() > 0:
            break
        dissolve(clusters, rows[odds.argmin()])
    return clusters


def prune_to(clusters: Clusters, network: Network, count: int) -> float:
    """Dissolve the least worthy cluster until at most `count` are left, and return what those are worth.

    A cluster is worth the seconds that keeping it should gain, s (2p - 1), if it is a speaker with chance p.
    So the label of someone who is counted but hardly speaks goes to a scrap, not to half of another's talk.
    """
    while len(clusters) > 1:
        rows, inputs = features(clusters)
        worth = clusters.sizes[rows, SECONDS] * np.tanh(
            (classify(network, inputs) + config.GIVEN_COUNT_ODDS) / 2
        )
        if len(clusters) <= count:
            return float(worth.sum())
        dissolve(clusters, rows[worth.argmin()])
    return 0.0


def dissolve(clusters: Clusters, row: int) -> None:
    """Give a cluster to its likeliest match."""
    clusters.merge(int(clusters.odds[row].argmax()), row)


def features(clusters: Clusters) -> tuple[Ints, Inputs]:
    """Every cluster but the largest, and the network's inputs for each.

    They are a cluster's odds with the two likeliest larger clusters and the likeliest smaller one, its share
    and rank, and all that the merging network is told of it and the likeliest larger cluster.
    """
    order = np.flatnonzero(clusters.alive)
    order = order[np.argsort(-clusters.sizes[order, SECONDS], kind="stable")]
    seconds, odds = clusters.sizes[order, SECONDS], clusters.odds[np.ix_(order, order)]
    larger = np.tri(len(order), k=-1, dtype=bool)
    upwards, downwards = np.where(larger, odds, -np.inf)[1:], np.where(larger, -np.inf, odds)[1:]
    rivals = np.vstack([np.sort(upwards).T[-2:], downwards.max(axis=1)])
    return (
        order[1:],
        {  # bare numbers only bring each near the range from -1 to 1
            **named("odds", ("second_larger", "larger", "smaller"), rivals.clip(-10, 6) / 3 + 1),
            "share": np.log(seconds[1:] / seconds.sum()).clip(-5.5) / 2 + 1.5,
            "rank": np.log1p(np.arange(1, len(order)).clip(max=11)) - 1,
            **clusters.features(order[upwards.argmax(axis=1)], order[1:]),
        },
    )
