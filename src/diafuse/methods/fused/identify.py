"""From pieces to speakers: cheap evidence first, and the voice model only for what stays in doubt."""

import sys
from collections.abc import Iterator

import numpy as np

from diafuse.fusion.clustering import agglomerate
from diafuse.fusion.linkage import AverageLinkage
from diafuse.methods.fused.evidence import Evidence
from diafuse.methods.fused.linking import SECONDS, Bar, Groups, find_neighbours
from diafuse.methods.fused.networks import load_weights
from diafuse.methods.fused.voices import Listener
from diafuse.units import Floats, Ints

SECTION_PIECES = 300  # compared all with all; about seven minutes
MOST_GROUPS = 200  # left open at once; past that, doubts are settled before going on
GROUPING_STOP = 1.0  # the score alone joins only what is more alike than the usual same-speaker pair
SURE = 2.0  # log-odds at which merging one second of speech needs no more evidence
DOUBT = -2.5  # log-odds above which a pair is worth the voice model's time
LENIENT = -3.0  # log-odds at which the smallest groups are merged in the end, as few of them are speakers
UNHEARD = -0.8  # the same for any group when there is no voice model, as splits are then the commoner error
SMALL_SHARE = 0.04  # of the solo speech; a larger group needs even odds to merge
SMALL_SECONDS = (3.0, 60.0)  # the least and the most that this share comes to
QUOTAS = (2, 5)  # pieces embedded of a doubtful group, round by round
SCRAP_SECONDS = 2.5  # of solo speech; a smaller group is no speaker,
SCRAP_SHARE = 0.06  # unless it holds this much of a short recording's
NEVER = 1e3  # a margin that no log-odds reach


def group(evidence: Evidence, rows: Ints, stop: float = GROUPING_STOP) -> Ints:
    """Average linkage on the fused score, stopped early: too many groups of these pieces, but pure ones."""
    vectors = evidence.fused[rows]
    scores = evidence.fused_scale.position(vectors @ vectors.T)
    linkage = AverageLinkage(scores - stop, evidence.pieces.lengths[rows])
    agglomerate(linkage)
    return linkage.labels


def identify(evidence: Evidence, voices: Listener, count: int | None = None) -> Ints:
    """Each piece's speaker, from 0. With `count`, there are that many speakers if the pieces allow."""
    neighbours, everything = find_neighbours(evidence), np.arange(len(evidence.fused))
    small = np.clip(SMALL_SHARE * evidence.pieces.seconds.sum(), *SMALL_SECONDS)

    def likely(seconds: Floats) -> Floats:
        """The bar for the last merges, when no more evidence is to be had."""
        return np.minimum(LENIENT * (1 - seconds / small), 0.0 if voices.available else UNHEARD)

    def link(labels: Ints, bar: Bar, most: int = sys.maxsize) -> Groups:
        groups = Groups(evidence, neighbours, labels, voices.vectors, load_weights("linking"), bar)
        agglomerate(groups, most=most)
        return groups

    def resolve(groups: Groups) -> Groups:
        """Ask the voice model about the groups in doubt, and make the merges that are then sure."""
        for quota in QUOTAS:
            doubtful = np.flatnonzero(groups.odds.max(axis=1) > DOUBT)
            if voices.hear(groups.labels, doubtful, quota):
                groups = link(groups.labels, _sure)
        return groups

    def gather(rows: Ints) -> Groups:
        """Groups that are surely one speaker each, found in each half of the rows and then across both."""
        labels = np.full(len(everything), -1)
        if len(rows) <= SECTION_PIECES:
            labels[rows] = group(evidence, rows)
            return link(labels, _sure)
        for half in np.array_split(rows, 2):
            groups = gather(half)
            if len(groups) > MOST_GROUPS // 2:
                groups = _dissolve(link(resolve(groups).labels, likely))
            labels[half] = half[0] + groups.labels[half]
        return link(labels, _sure)

    pure = resolve(gather(everything)).labels
    groups = _dissolve(link(pure, likely))
    if count and len(groups) < count:
        for labels, margin, scrap in _finer(evidence, pure, count):
            if len(groups := _dissolve(link(labels, _above(margin)), scrap)) >= count:
                break
    if count and len(groups) > count:
        groups = link(groups.labels, _above(NEVER), count)
    return np.unique(groups.labels, return_inverse=True)[1]


def _sure(seconds: Floats) -> Floats:
    """The bar rises with what is at stake, so that every sure merge risks the same seconds of error."""
    return SURE + np.log(seconds.clip(1, 100))


def _above(odds: float) -> Bar:
    return lambda seconds: odds


def least_speech(total: float) -> float:
    """The seconds of solo speech that make a speaker, in a meeting that has `total`."""
    return min(SCRAP_SECONDS, SCRAP_SHARE * total)


def _dissolve(groups: Groups, scale: float = 1.0) -> Groups:
    """Give each scrap to the group that it is most like."""
    seconds = groups.sizes[:, SECONDS]
    least = scale * least_speech(seconds[groups.alive].sum())
    while len(groups) > 1 and len(scraps := np.flatnonzero(groups.alive & (seconds < least))):
        row, keep = divmod(int(groups.odds[scraps].argmax()), len(seconds))
        groups.merge(keep, scraps[row])
    return groups


def _finer(evidence: Evidence, pure: Ints, count: int) -> Iterator[tuple[Ints, float, float]]:
    """Ever bolder ways to more speakers: the groups to start from, the bar, and the scale of a scrap."""
    for margin in (0.0, 1.0, 2.0, 3.0):
        yield pure, margin, 1.0
    smaller = pure if len(pure) > SECTION_PIECES else group(evidence, np.arange(len(pure)))
    yield smaller, NEVER, 1.0
    yield smaller, NEVER, 0.0
    yield _halved(pure, 2 * count), NEVER, 0.0


def _halved(labels: Ints, count: int) -> Ints:
    """Cut the largest group in two by time until there are `count`, or a group for each piece."""
    labels = np.unique(labels, return_inverse=True)[1]
    for new in range(labels.max() + 1, min(count, len(labels))):
        members = np.flatnonzero(labels == np.bincount(labels).argmax())
        labels[members[len(members) // 2 :]] = new
    return labels
