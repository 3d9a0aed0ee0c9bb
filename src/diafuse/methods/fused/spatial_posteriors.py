"""Each speaker's share of every frame's sound, by direction models fitted on the first pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.frames import split
from diafuse.dsp.stft import LEAD_FRAMES
from diafuse.dsp.units import FRAME, Bools, Complexes, Floats, Ints
from diafuse.methods.fused.classifiers import Inputs
from diafuse.runtime import Runtime
from diafuse.spatial.directions import posteriors, precisions, scatter
from diafuse.spatial.frontend import Frontend
from diafuse.streams.place import STEADY_SHARE

REACH_BLOCKS = 2.5  # a block this far away counts half in a model, so models follow those who move
REMEMBERED = 0.05  # the weight of the section before in a model: all that a quiet speaker may have
NOISE_FRAMES = 50  # of a block, at most, go into the noise model
RIDGE = 0.03  # of the unmixing, beside a speaker's own share of 1

# `inputs` gives these. "All", "onset" and "loud" are the three weightings of the bins.
NAMES = (
    *(
        "unmixed.all",
        "unmixed.onset",
        "unmixed.loud",
        "scaled.all",
        "scaled.onset",
        "share.onset",
        "share.loud",
    ),
    *("own_share", "nearest_place", "solo_frames", "noise.all", "noise.onset", "total.onset", "total.loud"),
)


@dataclass(frozen=True)
class Directions:
    """One block's directions, and what each bin says about place."""

    vectors: Complexes  # (bins, channels, frames)
    onset: Floats  # (bins, frames)
    loudness: Floats  # (bins, frames)

    def at(self, frames: Ints | slice) -> Directions:
        return Directions(self.vectors[..., frames], self.onset[:, frames], self.loudness[:, frames])

    def thinned(self, stride: int) -> Directions:
        """One bin in `stride`."""
        return Directions(self.vectors[::stride], self.onset[::stride], self.loudness[::stride])

    def scatters(self, solo: Bools) -> Complexes:
        """Its part of each class's model; the last is noise: (classes, frames) -> (classes, bins, M, M)."""
        weights = self.onset + STEADY_SHARE * self.loudness
        speech = [scatter(self.vectors[..., frames], weights[:, frames]) for frames in solo[:-1]]
        quiet = self.vectors[..., np.flatnonzero(solo[-1])[:: solo[-1].sum() // NOISE_FRAMES + 1]]
        return np.stack([*speech, quiet @ quiet.conj().mT])


def directions_of(audio: Audio, frontend: Frontend, span: range) -> Directions:
    """Those of a block of frames."""
    samples = audio.read((span.start - LEAD_FRAMES) * FRAME, span.stop * FRAME)
    return Directions(*frontend.directions(samples)).at(slice(LEAD_FRAMES, None))


def in_blocks(
    audio: Audio, frontend: Frontend, span: range, frames: int, runtime: Runtime
) -> list[Directions]:
    """`directions_of` a span, in blocks of at most so many frames."""
    return list(runtime.map(partial(directions_of, audio, frontend), split(span, frames)))


def nearness(blocks: int) -> Floats:
    """What each of some consecutive blocks counts for in each one's models: (blocks, blocks)."""
    index = np.arange(blocks, dtype=np.float32)
    return 1 / (1 + np.square((index[:, None] - index) / REACH_BLOCKS))


def of_blocks(
    blocks: Sequence[Directions], solo: Bools, weights: Floats, earlier: Complexes | float, runtime: Runtime
) -> tuple[Floats, Complexes]:
    """`of_block` end to end, and the scatters that are the next section's `earlier`.

    Each block's models come from `earlier`, and the `solo` frames of all by its row of `weights`.
    """
    parts = np.split(solo, np.cumsum([block.onset.shape[1] for block in blocks[:-1]], dtype=int), axis=1)
    own = np.stack(
        list(runtime.map(lambda pair: Directions.scatters(*pair), zip(blocks, parts, strict=True)))
    )
    scatters = earlier + np.tensordot(weights, own, 1)
    shares = runtime.map(lambda pair: of_block(*pair), zip(blocks, scatters, strict=True))
    return np.concatenate(list(shares), axis=-1), earlier / 2 + REMEMBERED * own.sum(axis=0)


def of_block(block: Directions, scatters: Complexes) -> Floats:
    """Each class's share of one block's frames, by three weightings of the bins: (3, classes, frames).

    The classes' models are made from `scatters`, (classes, bins, M, M).
    """
    by_bin = posteriors(block.vectors, precisions(scatters))
    return np.stack(
        [
            by_bin.sum(axis=0),
            np.einsum("fkt,ft->kt", by_bin, block.onset),
            np.einsum("fkt,ft->kt", by_bin * by_bin * by_bin, block.loudness),
        ]
    ) / len(by_bin)


def inputs(shares: Floats, solo: Bools) -> tuple[Inputs, Floats]:
    """The activity network's spatial inputs, and how alike places are, (speakers, speakers).

    Everyone leaks into everyone's share. The leakage is measured where each speaks alone, and taken out.
    """
    counts = solo.sum(axis=1)
    means = shares @ (solo / np.maximum(counts, 1)[:, None]).T.astype(np.float32)  # (3, whose, who is alone)
    leakage, above_noise = (part - means[:, :-1, -1:] for part in (means[:, :-1, :-1], shares[:, :-1]))
    own = np.einsum("wkk->wk", leakage).clip(0.003)
    known = counts[:-1] > 0
    # Someone who is never alone in this section is taken to stand out as much as the others do.
    own = np.where(known, own, own[:, known].mean(axis=1, keepdims=True) if known.any() else 1)
    eye = np.eye(len(known), dtype=np.float32)
    mixing = np.where(known & (eye == 0), leakage / own[..., None], eye)
    scaled = above_noise / own[..., None]
    unmixed = np.linalg.inv(mixing.mT @ mixing + RIDGE * eye) @ mixing.mT @ scaled

    alike = ((mixing[1] + mixing[1].T) / 2).clip(0, 1) ** 2 * (1 - eye)
    values = [  # bare numbers only bring each near the range from 0 to 1
        *unmixed.clip(-2, 4),
        *scaled[:2].clip(-2, 4),
        *(3 * np.sqrt(shares[1:, :-1])),
        3 * own[0, :, None],
        np.sqrt(alike.max(axis=1, keepdims=True)),
        np.log1p(np.minimum(counts[:-1, None], 2000)) / 7,
        2 * shares[0, -1],
        3 * np.sqrt(shares[1, -1]),
        *(2 * np.sqrt(shares.sum(axis=1)[1:])),
    ]
    return dict(zip(NAMES, values, strict=True)), alike
