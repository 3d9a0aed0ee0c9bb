"""The sample rate and array types that every module shares."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

RATE = 16_000  # Hz; what both networks were trained on
FRAME = 540  # samples (33.75 ms) in a frame of the default method: two of the segmenter's steps

Floats: TypeAlias = NDArray[np.floating]
Complexes: TypeAlias = NDArray[np.complexfloating]
Ints: TypeAlias = NDArray[np.integer]
Bools: TypeAlias = NDArray[np.bool_]


def to_samples(seconds: float) -> int:
    """The nearest sample to a time."""
    return round(seconds * RATE)
