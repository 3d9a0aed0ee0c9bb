"""Music and noises that the segmenter half takes for speech. They all embed like white noise."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from diafuse.dsp.excerpts import best_of_each_part
from diafuse.dsp.frames import runs
from diafuse.dsp.units import RATE, Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.segmentation import SILENCE, Segmentation, average
from diafuse.methods.fused.segments import Segments, pair_segments
from diafuse.models.embedder import Embedder
from diafuse.models.segmenter import WINDOW_FRAMES

MOST_TESTED = 16  # segments; the other suspects follow the nearest of these


def without_non_speech(
    segmentation: Segmentation, segments: Segments, embedder: Embedder, embed: Callable[[Ints], Floats]
) -> tuple[Segmentation, Segments]:
    """Drop the segments that hold no voice. Up to the next voice, silence the nearer half and all doubt."""
    silence = average(segmentation.classes[:, None, :, 0], segmentation.starts, range(segmentation.frames))[0]
    doubt = np.diff(np.r_[0, silence.cumsum()][segments.spans])[:, 0] / segments.lengths
    if not len(suspects := np.flatnonzero(doubt > config.SUSPECT_SILENCE)):
        return segmentation, segments
    tested, middles = (
        suspects[best_of_each_part(segments.lengths[suspects], MOST_TESTED)],
        segments.spans.mean(axis=1),
    )
    cosines = embed(segments.spans[tested]) @ _noise(embedder)
    voiceless = np.zeros(len(segments), bool)
    voiceless[suspects] = np.interp(middles[suspects], middles[tested], cosines) > config.NOISE_COSINE
    if not voiceless.any():
        return segmentation, segments
    judged = doubt > config.SUSPECT_SILENCE
    while len(beside := np.flatnonzero(np.convolve(voiceless, [1, 0, 1])[1:-1] * ~judged)):
        judged[beside] = True  # the segmenter can be sure of a part of some music
        voiceless[beside] = embed(segments.spans[beside]) @ _noise(embedder) > config.NOISE_COSINE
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
