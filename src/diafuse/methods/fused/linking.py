"""Are two groups of pieces one person? A small network judges, from sums over their pairs of pieces.

No one threshold on the fused score counts speakers well: what a score means depends on how much each group
says, how alike its own pieces are, whether the two take turns, and what the segmenter and the voice model
make of them. The network sees only such summaries, never audio, so it knows no voices and no rooms.
"""

from dataclasses import dataclass

import numpy as np

from diafuse.fusion.calibration import cosines
from diafuse.methods.fused.evidence import Evidence
from diafuse.methods.fused.networks import Weights, judge
from diafuse.units import Floats, Ints

SURE = 2.0  # log-odds at which merging one second of speech needs no more evidence
NEAR_FRAMES = 900  # 30 s; pieces this close were spoken from the same seats
PRIOR = 0.3  # square seconds of pairs that a prior guess counts for in a mean
OTHER_VOICE, OWN_VOICE = 0.1, 0.4  # about the cosine between two pieces of two people, and of one
PLENTY = 90.0  # seconds of speech, past which more says nothing new

# The tallies. For two groups, each is a sum over their pairs of pieces, weighted by the two lengths.
PAIRS, FUSED, SPECTRUM, VOICE_PAIRS, VOICE, NEAR_PAIRS, NEAR_FUSED, SAME, DIFFERENT, JOINED = range(10)
TRAITS = slice(10, None)  # one for each part; in these alone, a piece also pairs with itself
# The sizes: sums over a group's pieces.
SECONDS, COUNT, CLEAR_SECONDS, VOICE_SECONDS, VOICE_COUNT = range(5)
WITHIN = np.array([[0], [1], [1]], np.float32)  # marks the two within-group rows among a tally's three


@dataclass(frozen=True)
class Neighbours:
    """The pairs of pieces that are near in time, and their fused scores."""

    pairs: Ints  # (pairs, 2)
    scores: Floats  # (pairs,)


def find_neighbours(evidence: Evidence) -> Neighbours:
    starts = evidence.pieces.spans[:, 0]
    reach = np.searchsorted(starts, starts + NEAR_FRAMES)
    pairs = np.array([(i, j) for i, stop in enumerate(reach) for j in range(i + 1, stop)], int).reshape(-1, 2)
    return Neighbours(pairs, cosines(evidence.fused, pairs))


class Groups:
    """Clusters for `agglomerate`, scored by how far the network's log-odds pass those of a sure merge.

    That bar rises with what is at stake, so that every sure merge risks the same seconds of error.

    `labels` gives each piece's group, or -1 to leave it out. `voices` has a row for each piece: its
    embedding, or zeros.
    """

    def __init__(
        self,
        evidence: Evidence,
        neighbours: Neighbours,
        labels: Ints,
        voices: Floats,
        network: Weights,
    ) -> None:
        self._evidence, self._network = evidence, network
        self.labels = np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))
        self._tallies, self.sizes = _tally(evidence, neighbours, self.labels, voices)
        self.alive = np.ones(len(self.sizes), bool)
        self._context, self._totals = _context(evidence), self._tallies.sum(axis=1)
        self.odds, self._scores = np.full((2, len(self.sizes), len(self.sizes)), -np.inf, np.float32)
        pairs = np.transpose(np.triu_indices(len(self.sizes), 1))
        for chunk in np.array_split(pairs, len(pairs) // 2000 + 1):
            self._judge(*chunk.T)

    def __len__(self) -> int:
        return int(self.alive.sum())

    def scores(self) -> Floats:
        return self._scores

    def merge(self, keep: int, drop: int) -> None:
        self._tallies[keep] += self._tallies[drop]
        self._tallies[:, keep] += self._tallies[:, drop]
        self._totals[keep] += self._totals[drop]
        self.sizes[keep] += self.sizes[drop]
        self.labels[self.labels == drop] = keep
        self.alive[drop] = False
        self.odds[drop] = self.odds[:, drop] = self._scores[drop] = self._scores[:, drop] = -np.inf
        others = np.flatnonzero(self.alive)
        others = others[others != keep]
        self._judge(np.full_like(others, keep), others)

    def features(self, a: Ints, b: Ints) -> Floats:
        """The network's view of pairs of groups, the longer first: two of (pairs,) -> (pairs, inputs).

        The constants only bring each input near the range from -1 to 1.
        """
        a, b = np.where(self.sizes[a, SECONDS] >= self.sizes[b, SECONDS], [a, b], [b, a])
        tallies = self._pair_tallies(a, b)
        sizes = np.moveaxis(self.sizes[[a, b]], -1, 0)  # (sizes, 2, pairs)
        rest = np.moveaxis(self._totals[[a, b]], -1, 0) - tallies[:, :1] - tallies[:, 1:]  # with all others
        rows = [
            *_amounts(sizes),
            *_geometry(tallies, sizes),
            *_scores(tallies, self._evidence),
            *_company(tallies),
            *_voices(tallies, sizes, rest),
            np.broadcast_to(self._context[:, None], (len(self._context), len(a))),
        ]
        return np.concatenate(rows, dtype=np.float32).T

    def compare(self, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """How alike pairs of groups sound, and how often the segmenter parts them: near 1 and 0 if one."""
        tallies = self._pair_tallies(a, b)
        same, different = tallies[[SAME, DIFFERENT], 0]
        return _likeness(_voice_means(tallies))[0], different / (same + different + 1)

    def _pair_tallies(self, a: Ints, b: Ints) -> Floats:
        """(tallies, 3, pairs): across the two groups, within a, within b."""
        return np.moveaxis(self._tallies[[a, a, b], [b, a, b]], -1, 0)

    def _judge(self, a: Ints, b: Ints) -> None:
        odds = judge(self._network, self.features(a, b))
        self.odds[a, b] = self.odds[b, a] = odds
        at_stake = self.sizes[[a, b], SECONDS].min(axis=0).clip(1, 100)
        self._scores[a, b] = self._scores[b, a] = odds - SURE - np.log(at_stake)


def _amounts(sizes: Floats) -> list[Floats]:
    """How much each group says, in what pieces, and so how far apart they would lie by chance."""
    seconds = sizes[SECONDS]
    return [
        np.log(np.minimum(seconds, PLENTY)) / 2,
        seconds / sizes[COUNT],
        4 * (sizes[CLEAR_SECONDS] / seconds - 0.7),
        np.log((1 / seconds).sum(axis=0, keepdims=True) + 0.04) / 2 + 0.5,
    ]


def _geometry(tallies: Floats, sizes: Floats) -> list[Floats]:
    """Distance and angle between two groups' means in each part of their traits, from inner products."""
    means = tallies[TRAITS] / (sizes[SECONDS, [0, 0, 1]] * sizes[SECONDS, [1, 0, 1]])
    across, longer, shorter = means.swapaxes(0, 1)
    distances = (longer + shorter - 2 * across).clip(0)
    return [np.log(distances + 0.02) / 2 + 0.5, across / np.sqrt(longer * shorter + 1e-6)]


def _scores(tallies: Floats, evidence: Evidence) -> list[Floats]:
    """Mean scores across and within: fused, by spectrum alone, and fused among pieces near in time."""
    fused = _mean(tallies[FUSED], tallies[PAIRS], WITHIN * evidence.fused_scale.same)
    spectrum = _mean(tallies[SPECTRUM], tallies[PAIRS], WITHIN * evidence.spectrum_scale.same)
    near = _mean(tallies[NEAR_FUSED], tallies[NEAR_PAIRS], fused)
    rows = [row for scores in (fused, spectrum, near) for row in (2 * scores, _likeness(scores))]
    return [*rows, evidence.fused_scale.position(fused).clip(-3, 3)]


def _company(tallies: Floats) -> list[Floats]:
    """Whether the two take turns or talk at different times, and the segmenter's word where they meet."""
    near, links = np.log1p(tallies[NEAR_PAIRS]), tallies[SAME] + tallies[DIFFERENT]
    return [
        np.minimum(near, 7) / 4,
        (near[:1] - near[1:]).clip(-4, 4) / 2,
        np.minimum(np.log1p(links), 5) / 2,
        (tallies[SAME] - tallies[DIFFERENT]) / (links + 1),
        np.minimum(np.log1p(tallies[JOINED]), 4) / 2,
    ]


def _voices(tallies: Floats, sizes: Floats, rest: Floats) -> list[Floats]:
    """What the voice model says; all zeros unless it has heard both groups."""
    voice = _voice_means(tallies)
    others = _mean(rest[VOICE], rest[VOICE_PAIRS].clip(0), np.full_like(rest[VOICE], OTHER_VOICE))
    heard = (tallies[VOICE_PAIRS, :1] > 0).astype(np.float32)
    rows = [
        np.ones((1, 1)),
        5 * voice - 1.5,
        5 * others - 0.75,
        np.log1p(rest[VOICE_PAIRS, :1].clip(0, 400)) / 4,
        5 * (voice[1:].sum(axis=0) - 2 * voice[:1]),
        3 * (_likeness(voice) - 0.7),
        np.log1p(np.minimum(sizes[VOICE_SECONDS], 15)),
        sizes[VOICE_SECONDS] / np.maximum(sizes[VOICE_COUNT], 1),
    ]
    return [heard * row for row in rows]


def _voice_means(tallies: Floats) -> Floats:
    return _mean(tallies[VOICE], tallies[VOICE_PAIRS], OTHER_VOICE + (OWN_VOICE - OTHER_VOICE) * WITHIN)


def _mean(totals: Floats, pairs: Floats, guess: Floats) -> Floats:
    return (totals + PRIOR * guess) / (pairs + PRIOR)


def _likeness(means: Floats) -> Floats:
    """The mean across two groups over the geometric mean of those within: near 1 for one source."""
    return (means[:1] / np.sqrt(np.maximum(means[1], 0.03) * np.maximum(means[2], 0.03))).clip(-1.5, 1.5)


def _tally(evidence: Evidence, neighbours: Neighbours, labels: Ints, voices: Floats) -> tuple[Floats, Floats]:
    """Tallies (groups, groups, tallies) and sizes (groups, 5)."""
    pieces, count = evidence.pieces, labels.max() + 1
    seconds = pieces.seconds
    heard = (np.count_nonzero(voices, axis=1) > 0).astype(np.float32)
    ones = np.ones_like(seconds)
    rows = np.flatnonzero(labels >= 0)
    members = np.arange(count)[:, None] == labels[rows]
    weights = members * seconds[rows]
    tallies = np.zeros((count, count, TRAITS.start + len(evidence.traits)), np.float32)

    for tally, vectors in enumerate(
        [ones[:, None], evidence.fused, evidence.spectrum, heard[:, None], voices]
    ):
        sums, selves = weights @ vectors[rows], np.square(weights) @ np.square(vectors[rows]).sum(axis=1)
        tallies[..., tally] = sums @ sums.T - np.diag(selves)

    for tally, vectors in enumerate(evidence.traits, TRAITS.start):
        sums = weights @ vectors[rows]
        tallies[..., tally] = sums @ sums.T

    for tally, pairs, values in (
        (NEAR_PAIRS, neighbours.pairs, 1),
        (NEAR_FUSED, neighbours.pairs, neighbours.scores),
        (SAME, pieces.same, 1),
        (DIFFERENT, pieces.different, 1),
        (JOINED, pieces.joined, 1),
    ):
        a, b = labels[pairs.T]
        kept = (a >= 0) & (b >= 0)
        amounts = (seconds[pairs[:, 0]] * seconds[pairs[:, 1]] * values)[kept]
        sums = np.bincount((a * count + b)[kept], amounts, count**2).reshape(count, count)
        tallies[..., tally] = sums + sums.T

    each = np.column_stack([seconds, ones, seconds * pieces.clarity, seconds * heard, heard])
    return tallies, members @ each[rows]


def _context(evidence: Evidence) -> Floats:
    """What holds for the whole meeting: how scores lie, how often speakers change, which streams it has."""
    fused, spectrum, pieces = evidence.fused_scale, evidence.spectrum_scale, evidence.pieces
    return np.array(
        [
            *(value for scale in (fused, spectrum) for value in (3 * scale.same, 3 * scale.different)),
            *(np.log1p(scale.separation) for scale in (fused, spectrum)),
            np.sqrt(len(pieces.different) / (len(pieces.same) + len(pieces.different) + 1)),
            np.log(min(len(pieces.spans), 150)) / 2 - 2,
            *(evidence.traits[part].size > 0 for part in (0, -1)),
        ],
        np.float32,
    )
