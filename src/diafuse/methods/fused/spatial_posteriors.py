"""Each speaker's share of every frame's sound, by direction models fitted on the first pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.frames import split
from diafuse.dsp.stft import LEAD_FRAMES
from diafuse.dsp.units import FRAME, Bools, Complexes, Floats
from diafuse.methods.fused.classifiers import Inputs
from diafuse.runtime import Runtime
from diafuse.spatial.directions import posteriors, precisions, scatter
from diafuse.spatial.frontend import Frontend
from diafuse.streams.place import STEADY_SHARE

BLOCK_FRAMES = 450  # 15 s, given one set of direction models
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
    """One block's directions, and what it adds to each class's model. The last class is noise."""

    vectors: Complexes  # (bins, channels, frames)
    onset: Floats  # (bins, frames)
    loudness: Floats  # (bins, frames)
    scatters: Complexes  # (classes, bins, channels, channels)


def of_section(
    audio: Audio, frontend: Frontend, span: range, solo: Bools, earlier: Complexes, runtime: Runtime
) -> tuple[Floats, Complexes]:
    """A section's posteriors, (3, classes, frames), and the scatters that are the next one's `earlier`."""
    blocks = directions_of(audio, frontend, span, split(range(len(span)), BLOCK_FRAMES), solo, runtime)
    remembered = sum((REMEMBERED * block.scatters for block in blocks), earlier / 2)
    return of_blocks(blocks, nearness(len(blocks)), earlier, runtime), remembered


def nearness(blocks: int) -> Floats:
    """What each of some consecutive blocks counts for in each one's models: (blocks, blocks)."""
    index = np.arange(blocks, dtype=np.float32)
    return 1 / (1 + np.square((index[:, None] - index) / REACH_BLOCKS))


def directions_of(
    audio: Audio, frontend: Frontend, span: range, parts: Sequence[range], solo: Bools, runtime: Runtime
) -> list[Directions]:
    """`block_directions` for each part of a span of frames."""

    def analyse(part: range) -> Directions:
        return block_directions(audio, frontend, span[part.start], solo[:, part.start : part.stop])

    return list(runtime.map(analyse, parts))


def of_blocks(
    blocks: Sequence[Directions], weights: Floats, earlier: Complexes | int, runtime: Runtime
) -> Floats:
    """`of_block` end to end, each by models from `earlier` and its row of `weights`, (blocks, blocks)."""
    scatters = earlier + np.tensordot(weights, [block.scatters for block in blocks], 1)
    shares = runtime.map(lambda pair: of_block(*pair), zip(blocks, scatters, strict=True))
    return np.concatenate(list(shares), axis=-1)


def block_directions(audio: Audio, frontend: Frontend, first: int, solo: Bools) -> Directions:
    """Those of the block that starts at frame `first`; `solo` is (classes, frames)."""
    samples = audio.read((first - LEAD_FRAMES) * FRAME, (first + solo.shape[1]) * FRAME)
    vectors, onset, loudness = frontend.directions(samples)
    vectors, onset, loudness = vectors[..., LEAD_FRAMES:], onset[:, LEAD_FRAMES:], loudness[:, LEAD_FRAMES:]
    weights = onset + STEADY_SHARE * loudness
    speech = [scatter(vectors[..., frames], weights[:, frames]) for frames in solo[:-1]]
    quiet = vectors[..., np.flatnonzero(solo[-1])[:: solo[-1].sum() // NOISE_FRAMES + 1]]
    return Directions(vectors, onset, loudness, np.stack([*speech, quiet @ quiet.conj().mT]))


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
