"""Weights (bins, channels) that get a target out of the rest, from the covariances S and N of the two.

Only `microphones` are used, and u picks the first of them, the reference.
"""

from collections.abc import Callable

import numpy as np

from diafuse.dsp.stft import SILENCE
from diafuse.dsp.units import Complexes, Floats, Ints

type Beamformer = Callable[[Complexes, Complexes, Ints], Complexes]

LOADING = 1e-4  # of the mean eigenvalue of N, added to its diagonal


def wiener(target: Complexes, rest: Complexes, microphones: Ints) -> Complexes:
    """w = u - (S + N)^-1 N u, the nearest to the target as the reference recorded it.

    With nothing to take out it passes that microphone, so it suits listening.
    """
    weights = np.zeros(target.shape[:2], np.complex64)
    target, rest = _among(target, microphones), _among(rest, microphones)
    total = target + rest
    weights[:, microphones] = -np.linalg.solve(total + _loading(total) / 10, rest[..., :1])[..., 0]
    weights[:, microphones[0]] += 1
    return weights


def mvdr(target: Complexes, rest: Complexes, microphones: Ints) -> Complexes:
    """w = a N^-1 S u, where a brings each bin nearest to the target as the reference recorded it.

    It colours the voice, but takes out more noise and reverberation, so it suits recognition.
    """
    weights = np.zeros(target.shape[:2], np.complex64)
    target, rest = _among(target, microphones), _among(rest, microphones)
    beam = np.linalg.solve(rest + _loading(rest + LOADING * target), target[..., :1])
    output = (target @ beam).conj()
    weights[:, microphones] = beam[..., 0] * output[:, 0] / ((output * beam).real.sum(axis=1) + 1e-30)
    return weights


def _among(covariance: Complexes, microphones: Ints) -> Complexes:
    return covariance[:, microphones[:, None], microphones].astype(complex)


def _loading(covariance: Complexes) -> Floats:
    channels = covariance.shape[-1]
    scale = LOADING * np.einsum("fii->f", covariance).real / channels + SILENCE
    return scale[:, None, None] * np.eye(channels)
