"""Between frame-by-frame decisions and stretches of time."""

import numpy as np

from diafuse.turns import Turn
from diafuse.units import Bools, Ints


def runs(active: Bools) -> Ints:
    """The start and the stop (exclusive) of each run of True: (frames,) -> (runs, 2)."""
    return np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)


def to_turns(active: Bools, step: float, first: float = 0.0) -> list[Turn]:
    """Turns from (speakers, frames) decisions, frame i lasting `step` seconds from `first + i * step`.

    Speakers are named by their row number.
    """
    return sorted(
        Turn(first + start * step, first + stop * step, str(speaker))
        for speaker, row in enumerate(active)
        for start, stop in runs(row).tolist()
    )
