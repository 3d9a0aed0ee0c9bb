"""The `place` stream: how sound spreads over the microphones at every frequency."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from diafuse.dsp.stft import HIGHEST_HZ, LOWEST_HZ
from diafuse.dsp.units import FRAME, Floats, Ints
from diafuse.spatial.directions import MOST_CHANNELS, pack, scatter
from diafuse.spatial.frontend import Frontend
from diafuse.streams import Block

BAND_EDGES_HZ = (600, 1500, 3500)  # a turn of the head changes the high bands, a change of seat all of them
BAND_DIMENSIONS = 256  # each band is folded to this, which adds noise of about 1/32 to a cosine
PLACE_PARTS = (*[BAND_DIMENSIONS] * (len(BAND_EDGES_HZ) + 1), MOST_CHANNELS)  # bands, then levels
STEADY_SHARE = 0.1  # what a loud bin counts for beside an onset


@dataclass(frozen=True)
class Place:
    """At each frequency, the mean of z z' over a span's whitened directions z, weighted towards onsets."""

    frontend: Frontend
    name: str = "place"

    def __call__(self, block: Block, spans: Ints) -> Floats:
        vectors, onset, loudness = self.frontend.directions(block.audio)
        weights = onset + STEADY_SHARE * loudness
        packed = pack(np.stack([scatter(vectors[..., a:b], weights[:, a:b]) for a, b in spans // FRAME]))
        bins, channels, _ = vectors.shape
        diagonal = packed[..., :: channels + 1]
        totals = diagonal.sum(axis=-1, keepdims=True)
        diagonal -= totals / channels  # what sound from everywhere would give
        packed /= np.sqrt(totals + 1)  # lets busy frequencies count, but not rule
        packed /= np.linalg.norm(packed, axis=(1, 2), keepdims=True) + 1e-9

        edges = np.searchsorted(np.linspace(LOWEST_HZ, HIGHEST_HZ, bins), BAND_EDGES_HZ)
        bands = [_fold(band.reshape(len(spans), -1)) for band in np.split(packed, edges, axis=1)]
        levels = np.pad(diagonal.sum(axis=1) / (4 * bins) ** 0.5, ((0, 0), (0, MOST_CHANNELS - channels)))
        return np.hstack([*bands, levels])


def _fold(vectors: Floats) -> Floats:
    """Shorten vectors and keep their inner products, by adding up their parts under random signs."""
    count, size = vectors.shape
    signed = np.pad(vectors * _signs(size), ((0, 0), (0, -size % BAND_DIMENSIONS)))
    return signed.reshape(count, -1, BAND_DIMENSIONS).sum(axis=1)


@cache
def _signs(size: int) -> Floats:
    return np.random.default_rng(0).choice(np.array([-1, 1], np.float32), size)
