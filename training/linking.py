"""Teaching the linking network which groups of pieces are one person."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from corpus import Lesson
from torch import nn

from diafuse.methods.fused.evidence import DEFAULT_WEIGHTING, Evidence, fuse
from diafuse.methods.fused.identify import group
from diafuse.methods.fused.linking import SECONDS, Groups, Neighbours, find_neighbours
from diafuse.methods.fused.local import Pieces
from diafuse.methods.fused.networks import Weights
from diafuse.units import Bools, Floats, Ints

INPUTS, UNITS = 78, (96, 48)
EPOCHS, BATCH = 5, 512
INPUT_NOISE = 0.04
STREAMS = {
    "mfcc place": 0.65,
    "mfcc": 0.12,
    "place": 0.03,
    "voice": 0.03,
    "mfcc place voice": 0.05,
    "mfcc voice": 0.12,
}  # chances
WEIGHTINGS = (*[DEFAULT_WEIGHTING] * 7, "equal", "anguera", "mvbic")
QUOTAS = (1, 2, 2, 3, 4, 6, 10)  # pieces of each group that the voice model has heard
STRETCH_FRAMES = 300  # speakers are thinned out ten seconds at a time
LIFELIKE_CHANCE = 0.5
HELD_OUT_EVERY = 12  # lessons; the loss on these is printed, and nothing is learnt from them

Examples = tuple[Floats, Bools, Floats]  # inputs, whether the pair is one person, and how much it matters


def train(lessons: Sequence[Lesson], passes: Sequence[int] = (1, 10)) -> Weights:
    """Train in rounds. Each gathers the pairs that the last round's network meets, in so many passes."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    weights = _weights(_network())
    for count in passes:
        held_out, learnt = [], []
        for index, lesson in list(enumerate(lessons)) * count:
            (learnt if index % HELD_OUT_EVERY else held_out).extend(_examples(lesson, weights, rng))
        weights = _fit(_stack(learnt), _stack(held_out))
    return weights


def _examples(lesson: Lesson, network: Weights, rng: np.random.Generator) -> Iterator[Examples]:
    """Merge in the network's order but never wrongly, taking pairs on the way, with and without voices."""
    kept = _recast(lesson, rng)
    if kept.sum() < 4:
        return
    pieces, shares, voices = _subset(lesson.pieces, kept), lesson.shares[kept], lesson.vectors["voice"][kept]
    asked = rng.choice(list(STREAMS), p=list(STREAMS.values())).split()
    if asked == ["mfcc", "place"] and "place" not in lesson.vectors and rng.random() < 0.3:
        asked = ["mfcc", "voice"]
    names = [name for name in asked if name in lesson.vectors] or ["mfcc"]
    vectors = {name: lesson.vectors[name][kept] for name in names}
    if "mfcc" in vectors and rng.random() < LIFELIKE_CHANCE:
        vectors["mfcc"] = _lifelike(vectors["mfcc"], pieces, shares.argmax(axis=1), rng)
    evidence = fuse(pieces, vectors, rng.choice(WEIGHTINGS))
    # Sometimes the meeting is cut in two, as if its parts lay far apart in a long one.
    late = np.arange(len(shares)) > (rng.uniform(0.2, 0.8) if rng.random() < 0.3 else 1) * len(shares)
    evidence, neighbours = _cut(evidence, late)
    stop, parts = rng.uniform(0.7, 1.2), [np.flatnonzero(side) for side in (~late, late) if side.any()]
    labels = np.concatenate([rows[0] + group(evidence, rows, stop) for rows in parts])

    groups = Groups(evidence, neighbours, labels, 0 * voices, network)
    due = len(groups)
    while len(groups) > 1:
        talk = np.zeros((len(groups.alive), shares.shape[1]))
        np.add.at(talk, groups.labels, shares * pieces.seconds[:, None])
        who, side = talk.argmax(axis=1), np.bincount(groups.labels, late, len(talk)) > 0
        order = groups.scores() + rng.normal(0, 0.5, (len(who), len(who))) - 20 * (side[:, None] != side)
        order[who[:, None] != who] = -np.inf
        finished = not np.isfinite(order.max())
        if finished or len(groups) <= due:
            due = int(0.75 * len(groups))
            for quota in (0, rng.choice(QUOTAS)):
                heard = _heard(groups.labels, pieces, quota, rng)[:, None] * voices
                snapshot = Groups(evidence, neighbours, groups.labels, heard, network)
                yield _sample(snapshot, who[groups.alive], rng)
        if finished:
            return
        groups.merge(*divmod(int(order.argmax()), len(order)))


def _recast(lesson: Lesson, rng: np.random.Generator) -> Bools:
    """Which pieces to keep: all, a short stretch, or fewer of everyone but the most talkative."""
    starts, who, draw = lesson.pieces.spans[:, 0], lesson.shares.argmax(axis=1), rng.random()
    if draw < 0.5:
        rates = rng.uniform(0.1, 1, who.max() + 1) * (rng.random(who.max() + 1) > 0.3)
        rates[np.bincount(who).argmax()] = 1
        draws = rng.random((len(rates), starts[-1] // STRETCH_FRAMES + 1))
        return draws[who, starts // STRETCH_FRAMES] < rates[who]
    length = rng.uniform(500, 3500) if draw < 0.65 else np.inf
    first = rng.uniform(0, max(starts[-1] - length, 0))
    return (starts >= first) & (starts < first + length)


def _lifelike(spectra: Floats, pieces: Pieces, who: Ints, rng: np.random.Generator) -> Floats:
    """Spectra as real meetings have them: speakers more alike, and each less steady from turn to turn.

    Every reader in an audiobook corpus has a microphone of their own and keeps an even tone.
    """
    means = np.stack([spectra[who == speaker].mean(axis=0) for speaker in who])
    spread, turn = (spectra - means).std(axis=0), pieces.spans[:, 0] // STRETCH_FRAMES
    drift = rng.normal(0, rng.uniform(0, 0.8), (who.max() + 1, turn.max() + 1, spectra.shape[1]))
    return spectra - rng.uniform(0, 0.4) * (means - spectra.mean(axis=0)) + spread * drift[who, turn]


def _subset(pieces: Pieces, kept: Bools) -> Pieces:
    rows = np.cumsum(kept) - 1
    same, different = (rows[pairs[kept[pairs].all(axis=1)]] for pairs in (pieces.same, pieces.different))
    return Pieces(pieces.spans[kept], pieces.clarity[kept], pieces.seen[:0], same, different)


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
    close = np.where(same | (groups.scores()[a, b] > -5), 2, 0.5)
    chance = np.minimum(close * np.sqrt(seconds / 6) * min(100 / len(a), 1), 1)
    taken = rng.random(len(a)) < chance
    matter = np.sqrt(np.minimum(seconds, 12)) * min(60 / len(a), 1) / chance
    return groups.features(a[taken], b[taken]), same[taken], matter[taken]


def _stack(examples: list[Examples]) -> list[torch.Tensor]:
    inputs, same, matter = (
        torch.tensor(np.concatenate(part)).float() for part in zip(*examples, strict=True)
    )
    return [inputs, same, matter / matter.mean()]


def _network() -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            input=nn.Linear(INPUTS, UNITS[0]),
            first=nn.ReLU(),
            dropout=nn.Dropout(0.1),
            hidden=nn.Linear(*UNITS),
            second=nn.ReLU(),
            output=nn.Linear(UNITS[1], 1),
        )
    )


def _fit(learnt: list[torch.Tensor], held_out: list[torch.Tensor]) -> Weights:
    network, count = _network(), len(learnt[0])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=EPOCHS * (count // BATCH + 1))

    def loss(inputs: torch.Tensor, same: torch.Tensor, matter: torch.Tensor) -> torch.Tensor:
        return nn.functional.binary_cross_entropy_with_logits(network(inputs)[:, 0], same, matter)

    for _ in range(EPOCHS):
        for rows in torch.randperm(count).split(BATCH):
            inputs, same, matter = (part[rows] for part in learnt)
            optimiser.zero_grad()
            loss(inputs + INPUT_NOISE * torch.randn_like(inputs), same, matter).backward()
            optimiser.step()
            schedule.step()
    network.eval()
    with torch.no_grad():
        print(f"linking: {count} pairs, loss {loss(*learnt):.3f}, held out {loss(*held_out):.3f}", flush=True)
    return _weights(network)


def _weights(network: nn.Module) -> Weights:
    return {name: array.numpy() for name, array in network.state_dict().items()}
