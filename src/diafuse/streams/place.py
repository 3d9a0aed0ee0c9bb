"""The `place` stream: how sound spreads over the microphones at every frequency."""

from dataclasses import dataclass

import numpy as np

from diafuse.spatial.directions import pack, scatter
from diafuse.streams.base import Block
from diafuse.streams.scene import Scene
from diafuse.units import FRAME, Floats, Ints

DIMENSIONS = 1024  # longer vectors are folded to this, which adds noise of 1/32 to a cosine
STEADY_SHARE = 0.1  # what a loud bin counts for beside an onset


@dataclass(frozen=True)
class Place:
    """At each frequency, the mean of z z' over a span's whitened directions z, weighted towards onsets."""

    scene: Scene
    name: str = "place"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        vectors, onset, loudness = self.scene.listen(block.audio)
        weights = onset + STEADY_SHARE * loudness
        matrices = np.stack([scatter(vectors[..., a:b], weights[:, a:b]) for a, b in spans // FRAME])
        channels = matrices.shape[-1]
        totals = np.einsum("sfii->sf", matrices).real[..., None]
        # Less what sound from everywhere would give; the root lets busy frequencies count, but not rule.
        packed = pack(matrices) - totals * np.eye(channels, dtype=np.float32).ravel() / channels
        packed = (packed / np.sqrt(totals + 1)).reshape(len(spans), -1)
        return _fold(packed / (np.linalg.norm(packed, axis=1, keepdims=True) + 1e-9))


def _fold(vectors: Floats) -> Floats:
    """Shorten vectors and keep their inner products, by adding up their parts under random signs."""
    count, size = vectors.shape
    if size <= DIMENSIONS:
        return vectors
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), size)
    return (
        np.pad(vectors * signs, ((0, 0), (0, -size % DIMENSIONS))).reshape(count, -1, DIMENSIONS).sum(axis=1)
    )
