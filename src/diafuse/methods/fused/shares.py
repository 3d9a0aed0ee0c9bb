"""Each speaker's share of every frame's sound, by direction models fitted on the first pass."""

from dataclasses import dataclass

import numpy as np

from diafuse.spatial.directions import posteriors, precisions, scatter
from diafuse.spatial.stft import LEAD_FRAMES
from diafuse.streams.place import STEADY_SHARE
from diafuse.streams.scene import Scene
from diafuse.units import FRAME, Bools, Complexes, Floats

REACH_BLOCKS = 2.5  # a block this far away counts half in a model, so models follow those who move
NOISE_FRAMES = 50  # of a block, at most, go into the noise model
RIDGE = 0.03  # of the unmixing, beside a speaker's own share of 1
CUES = 14  # that `describe` gives


@dataclass(frozen=True)
class Heard:
    """One block's directions, and what it adds to each class's model. The last class is noise."""

    vectors: Complexes  # (bins, channels, frames)
    onset: Floats  # (bins, frames)
    loudness: Floats  # (bins, frames)
    scatters: Complexes  # (classes, bins, channels, channels)


def hear(scene: Scene, first: int, solo: Bools) -> Heard:
    """Listen to the block that starts at frame `first`; `solo` is (classes, frames)."""
    audio = scene.recording.read((first - LEAD_FRAMES) * FRAME, (first + solo.shape[1]) * FRAME)
    vectors, onset, loudness = scene.listen(audio)
    vectors, onset, loudness = vectors[..., LEAD_FRAMES:], onset[:, LEAD_FRAMES:], loudness[:, LEAD_FRAMES:]
    weights = onset + STEADY_SHARE * loudness
    speech = [scatter(vectors[..., frames], weights[:, frames]) for frames in solo[:-1]]
    quiet = vectors[..., np.flatnonzero(solo[-1])[:: solo[-1].sum() // NOISE_FRAMES + 1]]
    return Heard(vectors, onset, loudness, np.stack([*speech, quiet @ quiet.conj().mT]))


def nearby(blocks: list[Heard]) -> Complexes:
    """For each block, the scatters of all, weighted by their nearness: (blocks, classes, bins, M, M)."""
    index = np.arange(len(blocks), dtype=np.float32)
    nearness = 1 / (1 + np.square((index[:, None] - index) / REACH_BLOCKS))
    return np.tensordot(nearness, [block.scatters for block in blocks], 1)


def share_out(block: Heard, scatters: Complexes) -> Floats:
    """Each class's share of one block's frames, by three weightings of the bins: (3, classes, frames).

    The classes' models are made from `scatters`, (classes, bins, M, M).
    """
    chances = posteriors(block.vectors, precisions(scatters))
    return np.stack(
        [
            chances.sum(axis=0),
            np.einsum("fkt,ft->kt", chances, block.onset),
            np.einsum("fkt,ft->kt", chances * chances * chances, block.loudness),
        ]
    ) / len(chances)


def describe(shares: Floats, solo: Bools) -> tuple[Floats, Floats]:
    """The cues that shares give, (speakers, frames, cues), and how alike places are, (speakers, speakers).

    Everyone leaks into everyone's share. The leakage is measured where each speaks alone, and taken out.
    """
    counts = solo.sum(axis=1)
    means = shares @ (solo / np.maximum(counts, 1)[:, None]).T.astype(np.float32)  # (3, whose, who is alone)
    leakage, above_noise = (part - means[:, :-1, -1:] for part in (means[:, :-1, :-1], shares[:, :-1]))
    own = np.einsum("wkk->wk", leakage).clip(0.003)
    heard = counts[:-1] > 0
    # Someone who is never alone in this section is taken to stand out as much as the others do.
    own = np.where(heard, own, own[:, heard].mean(axis=1, keepdims=True) if heard.any() else 1)
    eye = np.eye(len(heard), dtype=np.float32)
    mixing = np.where(heard & (eye == 0), leakage / own[..., None], eye)
    scaled = above_noise / own[..., None]
    unmixed = np.linalg.inv(mixing.mT @ mixing + RIDGE * eye) @ mixing.mT @ scaled

    alike = ((mixing[1] + mixing[1].T) / 2).clip(0, 1) ** 2 * (1 - eye)
    totals = shares.sum(axis=1)
    cues = [  # the constants only bring each near the range from 0 to 1
        *unmixed.clip(-2, 4),
        *scaled[:2].clip(-2, 4),
        *(3 * np.sqrt(shares[1:, :-1])),
        3 * own[0, :, None],
        np.sqrt(alike.max(axis=1, keepdims=True)),
        np.log1p(np.minimum(counts[:-1, None], 2000)) / 7,
        2 * shares[0, -1],
        3 * np.sqrt(shares[1, -1]),
        *(2 * np.sqrt(totals[1:])),
    ]
    return np.stack(np.broadcast_arrays(*cues), axis=-1, dtype=np.float32), alike
