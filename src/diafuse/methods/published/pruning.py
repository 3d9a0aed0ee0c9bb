"""Telling a speaker's cluster from one of overlap or noise, which BIC keeps apart because it is like nobody.

Frame by frame, overlap sounds like one or another of the people in it, so the other clusters together explain
it as well as its own model does. It also comes in short runs.
"""

import numpy as np

from diafuse.dsp.units import Floats, Ints

BRIEF = 220  # frames; a cluster whose runs are shorter than this on average is suspect
RUN_NATS = 1.0  # for each frame, for each e-fold of that average
LEAST_EVIDENCE = 0.015  # nats for each frame of the meeting's speech


def evidence(likelihoods: Floats, labels: Ints, stride: int) -> Floats:
    """How far each cluster is above the least that makes a speaker: -> (clusters,).

    `likelihoods` is (clusters, frames) and `labels` gives each frame's row, both for every `stride`th frame.
    """
    count, own = len(likelihoods), (labels, np.arange(len(labels)))
    others = likelihoods.copy()
    others[own] = -np.inf
    gains = np.bincount(labels, likelihoods[own] - np.logaddexp.reduce(others, axis=0), count)
    frames = np.bincount(labels, minlength=count).clip(1)
    runs = np.bincount(labels[np.diff(labels, prepend=-1) != 0], minlength=count).clip(1)
    return (gains + RUN_NATS * frames * np.log(stride * frames / runs / BRIEF)) / len(labels) - LEAST_EVIDENCE
