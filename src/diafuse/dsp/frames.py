"""Between frame-by-frame decisions and stretches of time."""

from itertools import pairwise

import numpy as np

from diafuse.dsp.units import Bools, Ints


def runs(active: Bools) -> Ints:
    """The start and the stop (exclusive) of each run of True: (frames,) -> (runs, 2)."""
    return np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)


def split(span: range, longest: int) -> list[range]:
    """A span in equal parts of at most `longest`."""
    edges = np.linspace(0, len(span), -(-len(span) // longest) + 1).astype(int).tolist()
    return [span[start:stop] for start, stop in pairwise(edges)]
