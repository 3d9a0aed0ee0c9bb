"""Music and noises that the segmenter half takes for speech."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.excerpts import best_of_each_part
from diafuse.dsp.frames import runs
from diafuse.dsp.tonality import persistence
from diafuse.dsp.units import FRAME, RATE, Bools, Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.segmentation import SILENCE, Segmentation, average
from diafuse.methods.fused.segments import Segments, pair_segments
from diafuse.models.embedder import Embedder
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.spatial.frontend import Frontend

MOST_TESTED = 16  # segments that are embedded at once; the others follow the nearest of these
AROUND_SAMPLES = 3 * RATE // 2  # each way from a segment's middle, in which its notes are followed


def embeds_like_noise(embedder: Embedder, embed: Callable[[Ints], Floats], spans: Ints) -> Bools:
    """Which spans of frames hold no voice, as all such sound embeds alike: (spans, 2) -> (spans,)."""
    tested, middles = best_of_each_part(np.diff(spans)[:, 0], MOST_TESTED), spans.mean(axis=1)
    return np.interp(middles, middles[tested], embed(spans[tested]) @ _noise(embedder)) > config.NOISE_COSINE


def holds_notes(audio: Audio, frontend: Frontend, spans: Ints) -> Bools:
    """Which spans lie in music. This needs no model, but knows no other noise."""
    middles = (spans.sum(axis=1) * FRAME // 2).tolist()
    around = (frontend.mix @ audio.read(at - AROUND_SAMPLES, at + AROUND_SAMPLES) for at in middles)
    return np.array([persistence(signal) > config.MUSIC_PERSISTENCE for signal in around])


def without_non_speech(
    segmentation: Segmentation, segments: Segments, find: Callable[[Ints], Bools]
) -> tuple[Segmentation, Segments]:
    """Drop the segments that `find` marks. Up to the next voice, silence the nearer half and all doubt."""
    silence = average(segmentation.classes[:, None, :, 0], segmentation.starts, range(segmentation.frames))[0]
    doubt = np.diff(np.r_[0, silence.cumsum()][segments.spans])[:, 0] / segments.lengths
    voiceless, judged = np.zeros((2, len(segments)), bool)
    suspects = doubt > config.SUSPECT_SILENCE
    while suspects.any():
        voiceless[suspects], judged[suspects] = find(segments.spans[suspects]), True
        suspects = (np.convolve(voiceless, [1, 0, 1])[1:-1] > 0) & ~judged  # of some music it is sure
    if not voiceless.any():
        return segmentation, segments
    nearness = np.interp(np.arange(len(silence)), segments.spans.ravel(), voiceless.repeat(2))
    silenced = nearness > np.where(silence > config.SUSPECT_SILENCE, 0, 0.5)
    for start, stop in runs(silenced):
        silenced[start:stop] = stop - start >= config.SHORTEST_MUSIC_FRAMES
    frames = segmentation.starts[:, None] + np.arange(WINDOW_FRAMES)
    classes = np.where(silenced.take(frames, mode="clip")[..., None], SILENCE, segmentation.classes)
    segmentation, vectors = (
        replace(segmentation, classes=classes),
        {n: v[~voiceless] for n, v in segments.vectors.items()},
    )
    return segmentation, pair_segments(segmentation, segments.spans[~voiceless], vectors)


@cache
def _noise(embedder: Embedder) -> Floats:
    return embedder.embed(np.random.default_rng(0).normal(0, 0.05, RATE).astype(np.float32))
