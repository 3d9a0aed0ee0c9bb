"""Many meetings from one: fewer segments of some people, other streams and weights, less tidy spectra."""

from dataclasses import dataclass, replace

import numpy as np
from corpus import Sample

from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.methods.fused.segments import Segments
from diafuse.methods.fused.similarity import DEFAULT_WEIGHTING, Similarity, fuse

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
    similarity: Similarity
    shares: Floats  # (segments, speakers), how much of each segment each speaker fills
    voices: Floats  # (segments, dimensions)

    def talk(self, labels: Ints) -> Floats:
        """The seconds that each speaker has in each cluster: (clusters, speakers)."""
        talk = np.zeros((len(labels), self.shares.shape[1]))
        np.add.at(talk, labels, self.shares * self.similarity.segments.seconds[:, None])
        return talk


def vary(sample: Sample, rng: np.random.Generator) -> Variant | None:
    """A random variant; None if too little is left of the sample."""
    kept = _recast(sample, rng)
    if kept.sum() < 4:
        return None
    segments, shares = _subset(sample.segments, kept), sample.shares[kept]
    asked = rng.choice(list(STREAMS), p=list(STREAMS.values())).split()
    if asked == ["mfcc", "place"] and "place" not in sample.segments.vectors and rng.random() < 0.3:
        asked = ["mfcc", "voice"]
    names = [name for name in asked if name in sample.segments.vectors] or ["mfcc"]
    vectors = {name: sample.segments.vectors[name][kept] for name in names}
    if "mfcc" in vectors and rng.random() < LIFELIKE_CHANCE:
        vectors["mfcc"] = _lifelike(vectors["mfcc"], segments, shares.argmax(axis=1), rng)
    return Variant(
        fuse(replace(segments, vectors=vectors), rng.choice(WEIGHTINGS)),
        shares,
        sample.segments.vectors["voice"][kept],
    )


def _recast(sample: Sample, rng: np.random.Generator) -> Bools:
    """Which segments to keep: all, a short stretch, or fewer of everyone but the most talkative."""
    starts, who, draw = sample.segments.spans[:, 0], sample.shares.argmax(axis=1), rng.random()
    if draw < 0.5:
        rates = rng.uniform(0.1, 1, who.max() + 1) * (rng.random(who.max() + 1) > 0.3)
        rates[np.bincount(who).argmax()] = 1
        draws = rng.random((len(rates), starts[-1] // STRETCH_FRAMES + 1))
        return draws[who, starts // STRETCH_FRAMES] < rates[who]
    length = rng.uniform(500, 3500) if draw < 0.65 else np.inf
    first = rng.uniform(0, max(starts[-1] - length, 0))
    return (starts >= first) & (starts < first + length)


def _lifelike(spectra: Floats, segments: Segments, who: Ints, rng: np.random.Generator) -> Floats:
    """Spectra as real meetings have them: speakers more alike, and each less steady from turn to turn.

    Every reader in an audiobook corpus has a microphone of their own and keeps an even tone.
    """
    means = np.stack([spectra[who == speaker].mean(axis=0) for speaker in who])
    spread, turn = (spectra - means).std(axis=0), segments.spans[:, 0] // STRETCH_FRAMES
    drift = rng.normal(0, rng.uniform(0, 0.8), (who.max() + 1, turn.max() + 1, spectra.shape[1]))
    return spectra - rng.uniform(0, 0.4) * (means - spectra.mean(axis=0)) + spread * drift[who, turn]


def _subset(segments: Segments, kept: Bools) -> Segments:
    rows = np.cumsum(kept) - 1
    same, different = (rows[pairs[kept[pairs].all(axis=1)]] for pairs in (segments.same, segments.different))
    return Segments(segments.spans[kept], {}, segments.confidence[kept], segments.local[:0], same, different)
