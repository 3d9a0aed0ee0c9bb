"""From pieces to speakers: cheap evidence first, and the voice model only for what stays in doubt."""

from collections.abc import Iterator

import numpy as np

from diafuse.fusion.clustering import agglomerate
from diafuse.fusion.linkage import AverageLinkage
from diafuse.methods.fused.evidence import Evidence
from diafuse.methods.fused.linking import COUNT, Groups, find_neighbours
from diafuse.methods.fused.networks import Weights, load_weights
from diafuse.methods.fused.standing import prune, prune_to
from diafuse.methods.fused.voices import Listener
from diafuse.units import Ints

SECTION_PIECES = 300  # compared all with all; about seven minutes
MOST_GROUPS = 200  # left open at once; past that, doubts are settled before going on
GROUPING_STOP = 1.1  # the score alone joins only what is more alike than the usual same-speaker pair
DOUBT = -2.5  # log-odds above which a pair is worth the voice model's time
UNHEARD = -0.75  # log-odds that keep a group with no voice model, as real voices are then too easily merged
ROUNDS = ((2, 2), (4, 3), (12, 8))  # pieces embedded of each group, in doubtful pairs that both have so many


def group(evidence: Evidence, rows: Ints, stop: float = GROUPING_STOP) -> Ints:
    """Average linkage on the fused score, stopped early: too many groups of these pieces, but pure ones."""
    vectors = evidence.fused[rows]
    scores = evidence.fused_scale.position(vectors @ vectors.T)
    linkage = AverageLinkage(scores - stop, evidence.pieces.lengths[rows])
    agglomerate(linkage)
    return linkage.labels


def identify(evidence: Evidence, voices: Listener, count: int | None = None) -> Ints:
    """Each piece's speaker, from 0. With `count`, there are that many speakers if the pieces allow."""
    linker = Linker(evidence, voices, load_weights("linking"))
    groups = linker.candidates()
    if count is None:
        prune(groups, load_weights("standing"), 0.0 if voices.available else UNHEARD)
    else:
        starts = [linker.groups(labels) for labels in _finer(evidence, groups.labels, count)]
        worth = {start: prune_to(start, load_weights("standing"), count) for start in starts}
        groups = max(starts, key=lambda start: (len(start), worth[start]))
    return np.unique(groups.labels, return_inverse=True)[1]


class Linker:
    """Makes the merges that are sure."""

    def __init__(self, evidence: Evidence, voices: Listener, network: Weights) -> None:
        self._evidence, self._voices, self._network = evidence, voices, network
        self._neighbours = find_neighbours(evidence)

    def groups(self, labels: Ints) -> Groups:
        return Groups(self._evidence, self._neighbours, labels, self._voices.vectors, self._network)

    def candidates(self) -> Groups:
        """Groups that are each surely one person: the speakers, and what might be more."""
        return self._resolve(self._gather(np.arange(len(self._evidence.fused))))

    def _link(self, labels: Ints) -> Groups:
        groups = self.groups(labels)
        agglomerate(groups)
        return groups

    def _gather(self, rows: Ints) -> Groups:
        """Link some pieces: in each half of them, and then across both."""
        labels = np.full(len(self._evidence.fused), -1)
        if len(rows) <= SECTION_PIECES:
            labels[rows] = group(self._evidence, rows)
            return self._link(labels)
        for half in np.array_split(rows, 2):
            groups = self._gather(half)
            if len(groups) > MOST_GROUPS // 2:
                groups = prune(self._resolve(groups), load_weights("standing"))
            labels[half] = half[0] + groups.labels[half]
        return self._link(labels)

    def _resolve(self, groups: Groups) -> Groups:
        """Ask the voice model about the groups in doubt, and make the merges that are then sure."""
        for quota, fewest in ROUNDS:
            large = groups.sizes[:, COUNT] >= fewest
            doubtful = np.flatnonzero(large & (groups.odds[:, large] > DOUBT).any(axis=1))
            if self._voices.hear(groups.labels, doubtful, quota):
                groups = self._link(groups.labels)
        return groups


def _finer(evidence: Evidence, candidates: Ints, count: int) -> Iterator[Ints]:
    """Ever finer groups in which to look for `count` speakers. The last has enough, if the pieces allow."""
    yield candidates
    if len(candidates) <= SECTION_PIECES:
        yield group(evidence, np.arange(len(candidates)))
    yield _halved(candidates, 2 * count)


def _halved(labels: Ints, count: int) -> Ints:
    """Cut the largest group in two by time until there are `count`, or a group for each piece."""
    labels = np.unique(labels, return_inverse=True)[1]
    for new in range(labels.max() + 1, min(count, len(labels))):
        members = np.flatnonzero(labels == np.bincount(labels).argmax())
        labels[members[len(members) // 2 :]] = new
    return labels
