"""The best path through frames of scores, under two kinds of constraint."""

import numpy as np

from diafuse.dsp.units import Floats, Ints


def viterbi(emissions: Floats, transitions: Floats) -> Ints:
    """The best state at each frame, for several independent chains at once: -> (frames, chains).

    emissions: (frames, chains, states), log scores, with one frame or more.
    transitions: (frames - 1, chains, states, states), the log score of going from a row to a column.
    """
    totals = emissions.astype(float)
    for frame, moves in enumerate(transitions):
        totals[frame + 1] += (totals[frame, :, :, None] + moves).max(axis=1)
    path = np.empty(emissions.shape[:2], np.intp)
    path[-1] = totals[-1].argmax(axis=1)
    chains = np.arange(emissions.shape[1])
    for frame in reversed(range(len(transitions))):
        path[frame] = (totals[frame] + transitions[frame, chains, :, path[frame + 1]]).argmax(axis=1)
    return path


def decode(scores: Floats, shortest: int) -> Ints:
    """The best labelling in which every run lasts `shortest` frames or more: (states, frames) -> (frames,).

    This is Viterbi decoding with a chain of `shortest` sub-states for each state, and free transitions. With
    C the running sum of a state's scores, the best total up to frame t is

        best[t] = max over states, and over starts s <= t - shortest, of best[s] - C[s] + C[t]

    which is a running maximum, so `shortest` frames are settled at a time.
    """
    states, frames = scores.shape
    running = np.zeros((states, frames + 1))
    np.cumsum(scores, axis=1, dtype=float, out=running[:, 1:])
    best = np.full(frames + 1, -np.inf)
    best[0] = 0
    entry = np.zeros((states, frames + 1))  # entry[k, t]: the best of best[s] - C[k, s] for s <= t - shortest
    for first in range(shortest, frames + 1, shortest):
        ends = slice(first, min(first + shortest, frames + 1))
        starts = slice(first - shortest, ends.stop - shortest)
        entry[:, ends] = best[starts] - running[:, starts]
        carried = entry[:, first - 1 : ends.stop]
        np.maximum.accumulate(carried, axis=1, out=carried)
        best[ends] = (entry[:, ends] + running[:, ends]).max(axis=0)

    labels = np.empty(frames, np.intp)
    stop = frames
    while stop > 0:
        state = np.argmax(entry[:, stop] + running[:, stop])
        start = max(int(np.searchsorted(entry[state], entry[state, stop])) - shortest, 0)
        labels[start:stop] = state
        stop = start
    return labels
