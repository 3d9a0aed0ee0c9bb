"""Where a sound comes from, with no geometry: complex angular central Gaussians (Ito et al. 2016).

At one frequency, the microphones' spectrum scaled to unit length, z, depends on the place of the source and
not on what it says. A place is a Hermitian matrix B for each frequency, with
p(z | B) proportional to 1 / (det B (z' B^-1 z)^M) for M channels.

Hermitian matrices are *packed* into M^2 real numbers that keep their inner product, so fitting and scoring
are one matrix product each.
"""

from functools import cache

import numpy as np

from diafuse.dsp.stft import SILENCE, energy_of
from diafuse.dsp.units import Complexes, Floats

MOST_CHANNELS = 8  # work grows with the square of the count, so more are mixed down to this many
WHITENING_FLOOR = 0.01  # of the mean eigenvalue; weaker directions hold mostly sensor noise
LOADING = 0.002  # of the mean eigenvalue, added to a model's diagonal so that it can be inverted
RANDOM_FRAMES = 499  # 17 s, after which the phases of `impute` repeat
BINS_AT_ONCE = 26  # so that their outer products stay in the processor's cache


def narrow(audio: Floats) -> Floats:
    """At most MOST_CHANNELS fixed mixtures of the channels, in which every one of them can still be heard."""
    return audio if len(audio) <= MOST_CHANNELS else _mixtures(len(audio)) @ audio


def impute(spectrum: Complexes) -> Complexes:
    """Where some channels are off, give them the others' level at random phases: (bins, channels, frames).

    That says nothing of place. Their silence would look like a place of its own, whoever talks.
    """
    off = spectrum[0] == 0
    if len(frames := np.flatnonzero(off.any(axis=0) & ~off.all(axis=0))):
        off, part = off[:, frames], np.ascontiguousarray(spectrum[..., frames])
        level = np.sqrt(energy_of(part) / (~off).sum(axis=0, dtype=np.float32))
        phases = _phases(*part.shape[:2])[..., frames % RANDOM_FRAMES]
        spectrum[..., frames] = np.where(off, level[:, None] * phases, part)
    return spectrum


def directions(spectrum: Complexes) -> Complexes:
    """Each bin's microphone vector at unit length, (bins, channels, frames); zero in digital silence."""
    return spectrum * (1 / np.sqrt(energy_of(spectrum)))[:, None]


def scatter(vectors: Complexes, weights: Floats) -> Complexes:
    """The weighted sum of z z' over frames: (bins, channels, frames) -> (bins, channels, channels)."""
    return (vectors * weights[:, None]) @ vectors.conj().mT


def whitener(matrices: Complexes) -> Complexes:
    """Inverse square roots, which spread out directions that a small array barely parts."""
    values, vectors = np.linalg.eigh(matrices)
    values = values / (values.mean(axis=-1, keepdims=True) + SILENCE) + WHITENING_FLOOR
    return (vectors / np.sqrt(values)[..., None, :]) @ vectors.conj().mT


def pack(matrices: Complexes) -> Floats:
    """Hermitian (..., M, M) -> real (..., M * M): the symmetric real part plus the skew imaginary part."""
    return (matrices.real + matrices.imag).reshape(*matrices.shape[:-2], -1)


def outer_products(vectors: Complexes) -> Floats:
    """Each z z', packed: (bins, channels, frames) -> (bins, channels * channels, frames)."""
    bins, channels, frames = vectors.shape
    real, imag = vectors.real, vectors.imag
    left, right = np.stack([real + imag, imag - real]), np.stack([real, imag])
    return np.einsum("pfit,pfjt->fijt", left, right).reshape(bins, channels * channels, frames)


@cache
def _mixtures(channels: int) -> Floats:
    """Orthonormal rows, drawn once for all: (MOST_CHANNELS, channels)."""
    return np.linalg.qr(np.random.default_rng(0).normal(size=(channels, MOST_CHANNELS)))[0].T.astype(
        np.float32
    )


@cache
def _phases(bins: int, channels: int) -> Complexes:
    turns = np.random.default_rng(0).random((bins, channels, RANDOM_FRAMES))
    return np.exp(2j * np.pi * turns).astype(np.complex64)


def precisions(scatters: Complexes) -> Floats:
    """Models from sums of z z': (classes, bins, M, M) -> packed B^-1, det B = 1: (bins, classes, M^2)."""
    channels = scatters.shape[-1]
    scale = np.einsum("...ii->...", scatters).real[..., None, None] / channels
    models = scatters / (scale + SILENCE) + LOADING * np.eye(channels, dtype=np.float32)
    inverses = np.linalg.inv(models) * np.exp(np.linalg.slogdet(models)[1] / channels)[..., None, None]
    return pack(inverses).transpose(1, 0, 2)


def posteriors(vectors: Complexes, models: Floats) -> Floats:
    """The chance that each bin came from each class, given equal priors: -> (bins, classes, frames)."""
    bins, channels, frames = vectors.shape
    chances = np.empty((bins, models.shape[1], frames), np.float32)
    for first in range(0, bins, BINS_AT_ONCE):
        band = slice(first, first + BINS_AT_ONCE)
        distances = np.maximum(models[band] @ outer_products(vectors[band]), SILENCE)  # z' B^-1 z
        likelihoods = np.exp(channels * np.log(distances.min(axis=1, keepdims=True) / distances).clip(-5))
        np.divide(likelihoods, likelihoods.sum(axis=1, keepdims=True), out=chances[band])
    return chances
