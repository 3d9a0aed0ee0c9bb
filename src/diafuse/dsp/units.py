"""The sample rate and array types that every module shares."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000  # Hz; what both networks were trained on
FRAME = 540  # samples (33.75 ms) in a frame of the default method: two of the segmenter's steps

type Floats = NDArray[np.floating]
type Complexes = NDArray[np.complexfloating]
type Ints = NDArray[np.integer]
type Bools = NDArray[np.bool_]


def to_samples(seconds: float) -> int:
    """The nearest sample to a time."""
    return round(seconds * RATE)
