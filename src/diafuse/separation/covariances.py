"""Each speaker's spatial covariances, from their nearest solo speech, so that they follow one who moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.audio.solo import alone
from diafuse.dsp.units import Bools, Complexes, Ints
from diafuse.separation.frames import BLOCK, HOP, spectrum_of
from diafuse.spatial.directions import directions

NOISE = -1  # the row, after the speakers', for the times when nobody talks
MODEL_FRAMES = 200  # of solo speech (13 s) make a model,
MODEL_BLOCKS = 6  # unless this many blocks hold fewer
CACHED = 48  # blocks' sums, of a megabyte each with eight microphones


@dataclass(frozen=True)
class Covariances:
    """Means over the solo frames of each speaker, and last of the noise, for spectra x and z = x / |x|."""

    places: Complexes  # z z', (rows, bins, channels, channels)
    powers: Complexes  # x x', likewise
    frames: Ints  # (rows,), that each mean is over


class SoloCovariances:
    """Computed on demand, from any thread.

    Args:
        active, kept: The turns without and with their margins, (speakers, frames), for whole blocks.
    """

    def __init__(self, audio: Audio, active: Bools, kept: Bools) -> None:
        solo = np.vstack([alone(kept) & active, ~kept.any(axis=0)])
        never_alone = np.flatnonzero(~solo[:NOISE].any(axis=1))
        solo[never_alone] = active[never_alone]
        self._audio, self._solo = audio, solo.reshape(len(solo), -1, BLOCK)
        self._counts = self._solo.sum(axis=2)
        self._sums = lru_cache(CACHED)(self._block_sums)

    def near(self, speakers: Sequence[int], block: int) -> Covariances:
        """The models of some speakers, and then of the noise, for one block."""
        means, frames = zip(*(self._means(row, block) for row in (*speakers, NOISE)), strict=True)
        places, powers = np.stack(means, axis=1)
        return Covariances(places, powers, np.array(frames))

    def _means(self, row: int, block: int) -> tuple[Complexes, int]:
        counts, channels = self._counts[row], self._audio.channel_count
        blocks = np.flatnonzero(counts)
        blocks = blocks[np.abs(blocks - block).argsort(kind="stable")[:MODEL_BLOCKS]]
        blocks = blocks[: np.searchsorted(counts[blocks].cumsum(), MODEL_FRAMES) + 1]
        nearness = 1 / (1 + np.abs(blocks - block))
        shares = nearness / (nearness @ counts[blocks])
        means = np.zeros((2, HOP + 1, channels, channels), np.complex64)
        for share, other in zip(shares.tolist(), blocks.tolist(), strict=True):
            means += share * self._sums(row, other)
        return means, int(counts[blocks].sum())

    def _block_sums(self, row: int, block: int) -> Complexes:
        spectrum = spectrum_of(self._audio, block * BLOCK + np.flatnonzero(self._solo[row, block]))
        return np.stack([vectors @ vectors.conj().mT for vectors in (directions(spectrum), spectrum)])
