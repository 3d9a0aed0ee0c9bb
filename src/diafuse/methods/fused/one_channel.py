"""Each speaker's activity without place: the segmenter says how many talk, and the first pass who.

Much overlap belongs to a local speaker who is never alone in that window, so no segment names them. It goes
to whoever talks nearby and is not already talking, and to the voice that the mixture's embedding is like.
"""

import numpy as np

from diafuse.dsp.frames import runs, split
from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.embeddings import Embeddings
from diafuse.methods.fused.first_pass import nearby

MIXTURE_FRAMES = 36  # 1.2 s, at most, embedded at once


def scores(talk: Floats, voices: Floats) -> Floats:
    """How likely each speaker is beside the others, from `first_pass.activity` and `mixture_cosines`."""
    own = talk[:-3].clip(0, 1)
    unnamed = talk[-3] + (talk[:-3] - own).sum(axis=0)
    prior = nearby(own) + config.FAR_SPEAKER * (own.mean(axis=1, keepdims=True) + 1e-3)
    weights = (1 - own) ** 2 * prior * np.exp(config.UNNAMED_ODDS * voices) + 1e-9
    return (own + unnamed * weights / weights.sum(axis=0)) * np.exp(config.NAMED_ODDS * voices)


def probabilities(talk: Floats, solo: Bools, likely: Floats) -> Floats:
    """The likeliest speaker gets the segmenter's probability of speech, and the next that of overlap.

    Beside clear speech, what the segmenter half finds is mostly quiet speech; away from any, music.
    """
    rank = (-likely).argsort(axis=0).argsort(axis=0)
    power = np.where(
        nearby(solo[:-1].astype(np.float32)).any(axis=0), config.SPEECH_POWER, 1 / config.SPEECH_POWER**2
    )
    return (rank == 0) * (1 - talk[-2]).clip(0) ** power + (rank == 1) * talk[-1]


def mixture_cosines(embeddings: Embeddings, labels: Ints, talk: Floats, solo: Bools, span: range) -> Floats:
    """The cosine of each speaker's voice with the speech between segments, else 0: (speakers, frames).

    In a recording too long for every segment to be embedded, only the parts with most unnamed talk are.
    """
    cosines = np.zeros(talk[:-3].shape, np.float32)
    if len(cosines) == 1 or not embeddings.available:
        return cosines
    between = [range(*run) for run in runs((talk[-2] < 0.5) & ~solo[:-1].any(axis=0))]
    parts = [
        part
        for run in between
        if len(run) >= config.SHORTEST_SEGMENT_FRAMES
        for part in split(run, MIXTURE_FRAMES)
    ]
    if len(labels) > config.EMBEDDING_BUDGET:
        unnamed = np.array([talk[-3, part.start : part.stop].sum() for part in parts])
        most = len(span) // config.MIXTURE_EVERY_FRAMES
        parts = [parts[row] for row in np.sort(np.argsort(-unnamed)[:most])]
    if parts:
        voices = (np.arange(len(cosines))[:, None] == labels) @ embeddings.vectors
        voices /= np.linalg.norm(voices, axis=1, keepdims=True)
        vectors = embeddings.of_spans(span.start + np.array([(part.start, part.stop) for part in parts]))
        for part, vector in zip(parts, vectors, strict=True):
            cosines[:, part.start : part.stop] = (voices @ vector)[:, None]
    return cosines
