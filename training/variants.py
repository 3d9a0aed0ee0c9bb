"""Many meetings from one: fewer pieces of some people, other streams and weights, less tidy spectra."""

from dataclasses import dataclass

import numpy as np
from corpus import Lesson

from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.methods.fused.segments import Pieces
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, Evidence, fuse

STREAMS = {
    "mfcc place": 0.65,
    "mfcc": 0.12,
    "place": 0.03,
    "voice": 0.03,
    "mfcc place voice": 0.05,
    "mfcc voice": 0.12,
}  # chances
WEIGHTINGS = (*[DEFAULT_WEIGHTING] * 7, "equal", "anguera", "mvbic")
STRETCH_FRAMES = 300  # speakers are thinned out ten seconds at a time
LIFELIKE_CHANCE = 0.5


@dataclass(frozen=True)
class Variant:
    evidence: Evidence
    shares: Floats  # (pieces, speakers), how much of each piece each speaker fills
    voices: Floats  # (pieces, dimensions)

    def talk(self, labels: Ints) -> Floats:
        """The seconds that each speaker has in each group: (groups, speakers)."""
        talk = np.zeros((len(labels), self.shares.shape[1]))
        np.add.at(talk, labels, self.shares * self.evidence.pieces.seconds[:, None])
        return talk


def vary(lesson: Lesson, rng: np.random.Generator) -> Variant | None:
    """A random variant; None if too little is left of the lesson."""
    kept = _recast(lesson, rng)
    if kept.sum() < 4:
        return None
    pieces, shares = _subset(lesson.pieces, kept), lesson.shares[kept]
    asked = rng.choice(list(STREAMS), p=list(STREAMS.values())).split()
    if asked == ["mfcc", "place"] and "place" not in lesson.vectors and rng.random() < 0.3:
        asked = ["mfcc", "voice"]
    names = [name for name in asked if name in lesson.vectors] or ["mfcc"]
    vectors = {name: lesson.vectors[name][kept] for name in names}
    if "mfcc" in vectors and rng.random() < LIFELIKE_CHANCE:
        vectors["mfcc"] = _lifelike(vectors["mfcc"], pieces, shares.argmax(axis=1), rng)
    return Variant(fuse(pieces, vectors, rng.choice(WEIGHTINGS)), shares, lesson.vectors["voice"][kept])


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
