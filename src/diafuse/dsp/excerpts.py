"""Choosing a few excerpts to stand for a whole recording."""

import numpy as np

from diafuse.dsp.units import Floats, Ints


def spread(total: int, count: int, length: int = 1) -> Ints:
    """The starts of `count` excerpts of a `length`, evenly spread from one end of `total` to the other."""
    return np.linspace(0, max(total - length, 0), count).astype(int)


def best_of_each_part(scores: Floats | Ints, most: int) -> Ints:
    """The index of the highest score in each of up to `most` equal parts: (items,) -> (parts,)."""
    parts = np.array_split(np.arange(len(scores)), min(most, len(scores))) if len(scores) else []
    return np.array([part[scores[part].argmax()] for part in parts], int)
