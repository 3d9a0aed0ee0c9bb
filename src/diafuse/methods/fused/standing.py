"""Is a group a speaker of its own? A small network judges, and the groups that are not are dissolved.

No bar on a pair's odds settles this. A few seconds in which two people talk at once are a little like both
and not much like either, while a few seconds from a third person are like nobody.
"""

import numpy as np

from diafuse.methods.fused.linking import SECONDS, VOICE_COUNT, Groups
from diafuse.methods.fused.networks import Weights, judge
from diafuse.units import Bools, Floats, Ints

LONG_SECONDS, WELL_HEARD = 15.0, 5  # of a group, and its pieces embedded, for its voice to settle the matter
OWN_VOICE_LIKENESS = 0.6  # under it, over nine in ten such pairs that take turns are two people
TAKING_TURNS = 0.25  # of two groups' pairs that the segmenter parts; one person's stay under 0.2
PLAIN_SECONDS, PLAIN_ODDS = 60.0, -3.0  # a group this long, with odds this low, is plainly part of another
TOLD = 3.0  # log-odds that a group gains when the user says how many speakers there are


def prune(groups: Groups, network: Weights, bar: float = 0.0) -> Groups:
    """Dissolve the weakest group until the log-odds of all pass `bar`.

    Long groups that plainly belong to another go first. A long meeting has so many scraps of mixed speech
    that, once given those, one person's two groups would seem to take turns.
    """
    while len(groups) > 1:
        rows, inputs = features(groups)
        odds = np.where(_has_own_voice(groups, rows), np.inf, judge(network, inputs))
        if odds.min() > bar:
            break
        plain = (groups.sizes[rows, SECONDS] > PLAIN_SECONDS) & (odds < PLAIN_ODDS)
        dissolve(groups, rows[plain.argmax() if plain.any() else odds.argmin()])
    return groups


def prune_to(groups: Groups, network: Weights, count: int) -> float:
    """Dissolve the least worthy group until at most `count` are left, and return what those are worth.

    A group is worth the seconds that keeping it should gain, s (2p - 1), if it is a speaker with chance p. So
    the label of someone who is counted but hardly speaks goes to a scrap, not to half of another's talk.
    """
    while len(groups) > 1:
        rows, inputs = features(groups)
        worth = groups.sizes[rows, SECONDS] * np.tanh((judge(network, inputs) + TOLD) / 2)
        if len(groups) <= count:
            return float(worth.sum())
        dissolve(groups, rows[worth.argmin()])
    return 0.0


def dissolve(groups: Groups, row: int) -> None:
    """Give a group to its likeliest match."""
    groups.merge(int(groups.odds[row].argmax()), row)


def _has_own_voice(groups: Groups, rows: Ints) -> Bools:
    """Which groups are long and well heard, and take turns with their likeliest match in another voice.

    The network doubts even these. The voice alone is no proof: it changes with a new microphone or seat.
    """
    matches = groups.odds[rows].argmax(axis=1)
    lesser = np.minimum(groups.sizes[rows], groups.sizes[matches])
    known = (lesser[:, SECONDS] >= LONG_SECONDS) & (lesser[:, VOICE_COUNT] >= WELL_HEARD)
    likeness, parted = groups.compare(rows, matches)
    return known & (likeness < OWN_VOICE_LIKENESS) & (parted >= TAKING_TURNS)


def features(groups: Groups) -> tuple[Ints, Floats]:
    """Every group but the largest, and the network's view of each: (groups,) and (groups, inputs).

    It sees a group's odds with the two likeliest larger groups and the likeliest smaller one, its share and
    rank, and all that the linking network sees of it and the likeliest larger group.
    """
    order = np.flatnonzero(groups.alive)
    order = order[np.argsort(-groups.sizes[order, SECONDS], kind="stable")]
    seconds, odds = groups.sizes[order, SECONDS], groups.odds[np.ix_(order, order)]
    larger = np.tri(len(order), k=-1, dtype=bool)
    upwards, downwards = np.where(larger, odds, -np.inf), np.where(larger, -np.inf, odds)
    rivals = np.column_stack([np.sort(upwards)[:, -2:], downwards.max(axis=1)])
    own = np.column_stack(
        [  # the constants only bring each near the range from -1 to 1
            rivals.clip(-10, 6) / 3 + 1,
            np.log(seconds / seconds.sum()).clip(-5.5) / 2 + 1.5,
            np.log1p(np.arange(len(order)).clip(max=11)) - 1,
        ]
    )
    pairs = groups.features(order[upwards[1:].argmax(axis=1)], order[1:])
    return order[1:], np.hstack([own[1:], pairs], dtype=np.float32)
