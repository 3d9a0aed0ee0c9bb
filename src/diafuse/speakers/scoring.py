"""How alike two voices are, on one scale for every voice model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.errors import ModelError
from diafuse.models.embedder import Embedder

# CAM++'s usual cosines for 10 s of speech in two simulated rooms: of two people, and of one.
DIFFERENT, SAME = 0.15, 0.8
FIDELITY = 0.95  # cosine of a centroid with its estimate from positive parts; measured 0.93, kept cautious
COHORT_WEIGHT = 0.75  # of a speaker's likeness to the other known voices, which is put down to the room
COHORT_PRIOR = 3  # imaginary known voices at DIFFERENT, which steady the mean of a few real ones


@dataclass(frozen=True)
class Scale:
    """What naming must know of a voice model. By default, CAM++."""

    different: float = DIFFERENT
    same: float = SAME
    known: bool = True  # False if those two are only a guess
    signed: bool = True  # False for a network that ends in a ReLU

    def likeness(self, cosines: Floats) -> Floats:
        """The model's cosines, mapped linearly to CAM++'s."""
        return DIFFERENT + (cosines - self.different) * (SAME - DIFFERENT) / (self.same - self.different)

    def is_clipped(self, stored: Sequence[float]) -> bool:
        """Whether a stored embedding lacks its negative parts, as those of version 1 results do."""
        return self.signed and min(stored, default=-1) >= 0

    def restored(self, stored: Sequence[float]) -> Floats:
        """A stored embedding, signed and at the length at which its products are cosines.

        From a mean of positive parts, the centred square root estimates the signed direction. Its error
        shrinks every cosine by FIDELITY, so it is made that much longer.
        """
        vector, length = np.array(stored, float), 1.0
        if self.is_clipped(stored):
            vector, length = np.sqrt(vector) - np.sqrt(vector).mean(), 1 / FIDELITY
        return length * vector / (np.linalg.norm(vector) or 1)


@cache
def scale_of(embedder: Embedder) -> Scale:
    """CAM++'s scale, or the one that another model's metadata states."""
    if embedder.is_campplus:
        return Scale()
    signed = bool(embedder.embed(np.random.default_rng(0).uniform(-0.1, 0.1, 16_000)).min() < 0)
    stated = [embedder.metadata.get(key, "nan") for key in ("different_cosine", "same_cosine")]
    if stated == ["nan", "nan"]:
        return Scale(known=False, signed=signed)
    try:
        different, same = map(float, stated)
        if -1 <= different < same <= 1:
            return Scale(different, same, signed=signed)
    except ValueError:
        pass
    raise ModelError(f"{embedder.path}: its metadata must have -1 <= different_cosine < same_cosine <= 1")


def normalised(likeness: Floats) -> Floats:
    """Test normalisation (Auckenthaler et al., 2000), by the mean alone: (speakers, voices) both.

    A shared room or microphone raises a speaker's likeness to every known voice, so the others are the
    cohort: s' = s - COHORT_WEIGHT (their mean - DIFFERENT).
    """
    excess = likeness - DIFFERENT
    others = excess.sum(axis=1, keepdims=True) - excess
    return likeness - COHORT_WEIGHT * others / (likeness.shape[1] - 1 + COHORT_PRIOR)
