"""Who talks in each frame according to the segmenter, once clustering has named its local speakers."""

import numpy as np

from diafuse.dsp.frames import runs
from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.fusion.calibration import Calibration
from diafuse.methods.fused import config
from diafuse.methods.fused.classifiers import Inputs, named
from diafuse.methods.fused.segmentation import TAPER, Segmentation
from diafuse.methods.fused.segments import Segments
from diafuse.methods.fused.similarity import Similarity
from diafuse.models.segmenter import WINDOW_FRAMES

REVERBERATION_FRAMES = 4  # of silence after speech that still hold its reverberation
AROUND_FRAMES = 150  # 5 s each way
FITS = ("fused", "fused_behind_best", "spectrum", "spectrum_behind_best")


def activity(segmentation: Segmentation, segments: Segments, labels: Ints, span: range) -> Floats:
    """The probability of talk in a span of frames: (speakers + 3, frames).

    After the speakers' rows come talk that no segment names, silence, and overlap. In each frame a local
    speaker is the speaker of its nearest segment, so one that runs two people together is parted again.
    """
    speakers = labels.max() + 1
    padded = np.zeros((speakers + 4, len(span) + 2 * WINDOW_FRAMES), np.float32)
    steps = np.arange(WINDOW_FRAMES)
    for window in range(*np.searchsorted(segmentation.starts, [span.start - WINDOW_FRAMES, span.stop])):
        start, classes = segmentation.starts[window], segmentation.classes[window]
        rows = padded[:, start - span.start + WINDOW_FRAMES :][:, :WINDOW_FRAMES]
        held = segments.local[slice(*np.searchsorted(segments.local[:, 1], [window, window + 1]))]
        for local, talk in enumerate(segmentation.local_activity[window].T):
            owners = np.full(WINDOW_FRAMES, speakers)
            if len(own := held[held[:, 2] == local, 0]):
                low, high = (segments.spans[own] - start).T[..., None]
                owners = labels[own][np.maximum(low - steps, steps + 1 - high).argmin(axis=0)]
            rows[owners, steps] += TAPER * talk
        rows[-3:] += TAPER * np.stack([classes[:, 0], classes[:, 4:].sum(axis=1), np.ones(WINDOW_FRAMES)])
    totals = padded[:, WINDOW_FRAMES:-WINDOW_FRAMES]
    return totals[:-1] / totals[-1]


def solo_frames(segments: Segments, labels: Ints, talk: Floats, span: range) -> Bools:
    """Where each speaker is alone, and last where nobody talks: (speakers + 1, frames)."""
    solo = np.zeros((len(talk) - 2, len(span)), bool)
    for row, frames in segments_in(segments, span):
        solo[labels[row], frames] = True
    for start, stop in runs(talk[-2] > config.SURE_SILENCE):
        solo[-1, start + REVERBERATION_FRAMES : stop - 1] = True
    return solo


def inputs(similarity: Similarity, labels: Ints, talk: Floats, solo: Bools, span: range) -> Inputs:
    """The activity network's inputs from the first pass. Each broadcasts to (speakers, frames)."""
    own = talk[:-3]
    fits = np.zeros((len(FITS), *own.shape), np.float32)
    if inside := segments_in(similarity.segments, span):
        rows = np.array([row for row, _ in inside])
        weights = (np.arange(len(own))[:, None] == labels[rows]) * similarity.segments.lengths[rows]
        fused = _fits(similarity.fused[rows], similarity.fused_scale, weights)
        scores = np.concatenate([fused, _fits(similarity.spectrum[rows], similarity.spectrum_scale, weights)])
        for column, (_, frames) in enumerate(inside):
            fits[..., frames] = scores[..., column, None]
    return {
        "first_pass": own,
        "solo": solo[:-1].astype(np.float32),
        **named("fit", FITS, fits),
        "talk_nearby": np.sqrt(nearby(own)),
        "talk_in_section": np.sqrt(own.mean(axis=1, keepdims=True)),
        **named("segmenter", ("unnamed", "silence", "overlap"), talk[-3:]),
        "anyone_solo": solo[:-1].any(axis=0).astype(np.float32),
    }


def nearby(own: Floats) -> Floats:
    """Each speaker's mean activity around each frame: (speakers, frames) both."""
    sums = np.pad(own, ((0, 0), (AROUND_FRAMES + 1, AROUND_FRAMES))).cumsum(axis=1)
    return (sums[:, 2 * AROUND_FRAMES + 1 :] - sums[:, : own.shape[1]]).clip(0) / (2 * AROUND_FRAMES)


def _fits(vectors: Floats, scale: Calibration, weights: Ints) -> Floats:
    """How well segments fit each speaker's others, plain and behind the best: (2, speakers, segments)."""
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, 0)
    totals = weights.sum(axis=1, keepdims=True) - weights + 10
    fits = scale.position(weights @ scores / totals).clip(-3, 3)
    return np.stack([fits, fits - fits.max(axis=0)]) / 2


def segments_in(segments: Segments, span: range) -> list[tuple[int, slice]]:
    """Each segment that reaches into a span, with its frames there."""
    spans = segments.spans - span.start
    inside = np.flatnonzero((spans[:, 1] > 0) & (spans[:, 0] < len(span)))
    return [(row, slice(max(spans[row, 0], 0), spans[row, 1])) for row in inside.tolist()]
