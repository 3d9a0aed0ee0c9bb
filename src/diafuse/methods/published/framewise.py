"""A stream as the published methods see it: a vector for every frame of speech."""

from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import Floats

FLOOR = 0.01  # the least variance that a model may have, where the whole meeting's is 1


@dataclass(frozen=True)
class Frames:
    """One stream's features, with a mean of 0 and a variance of about 1."""

    values: Floats  # (frames, dimensions)
    floor: float = FLOOR  # raised for a held stream, whose repeats would otherwise pass for precision
    held: bool = False  # measured less often than every frame, and repeated


def standardise(values: Floats) -> Floats:
    """Give each column a mean of 0 and a variance of 1, unless it is constant."""
    centred = (values - values.mean(axis=0, dtype=float)).astype(np.float32)
    return centred / np.maximum(centred.std(axis=0, dtype=float), 1e-4).astype(np.float32)


def principal(values: Floats, most: int) -> Floats:
    """Up to `most` principal components, the largest first: (rows, dimensions) -> (rows, components)."""
    centred = (values - values.mean(axis=0, dtype=float)).astype(np.float32)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :most]
