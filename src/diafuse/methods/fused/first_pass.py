"""Who talks in each frame according to the segmenter, once the pieces have named its slots."""

import numpy as np

from diafuse.frames import runs
from diafuse.methods.fused.evidence import Evidence
from diafuse.methods.fused.local import Segmentation
from diafuse.models.segmenter import WINDOW_FRAMES
from diafuse.units import Bools, Floats, Ints

QUIET_MARGIN = 4  # frames of silence beside speech that still hold its reverberation
AROUND_FRAMES = 150  # 5 s each way


def activity(segmentation: Segmentation, evidence: Evidence, labels: Ints, span: range) -> Floats:
    """The chance of talk in a span of frames: (speakers + 3, frames).

    After the speakers' rows come talk that no piece names, silence, and overlap. In each frame a slot goes
    to the speaker of its nearest piece, so a slot that runs two people together is parted again.
    """
    pieces, speakers = evidence.pieces, labels.max() + 1
    padded = np.zeros((speakers + 4, len(span) + 2 * WINDOW_FRAMES), np.float32)
    taper = np.sin(np.linspace(0.1, np.pi - 0.1, WINDOW_FRAMES, dtype=np.float32))
    steps = np.arange(WINDOW_FRAMES)
    for window in range(*np.searchsorted(segmentation.starts, [span.start - WINDOW_FRAMES, span.stop])):
        start, classes = segmentation.starts[window], segmentation.classes[window]
        rows = padded[:, start - span.start + WINDOW_FRAMES :][:, :WINDOW_FRAMES]
        seen = pieces.seen[slice(*np.searchsorted(pieces.seen[:, 1], [window, window + 1]))]
        for slot, chances in enumerate(segmentation.slots[window].T):
            owners = np.full(WINDOW_FRAMES, speakers)
            if len(own := seen[seen[:, 2] == slot, 0]):
                low, high = (pieces.spans[own] - start).T[..., None]
                owners = labels[own][np.maximum(low - steps, steps + 1 - high).argmin(axis=0)]
            rows[owners, steps] += taper * chances
        rows[-3:] += taper * np.stack([classes[:, 0], classes[:, 4:].sum(axis=1), np.ones(WINDOW_FRAMES)])
    totals = padded[:, WINDOW_FRAMES:-WINDOW_FRAMES]
    return totals[:-1] / totals[-1]


def solo_frames(evidence: Evidence, labels: Ints, chances: Floats, span: range) -> Bools:
    """Where each speaker is alone, and last where nobody talks: (speakers + 1, frames)."""
    solo = np.zeros((len(chances) - 2, len(span)), bool)
    for piece, frames in _pieces_in(evidence, span):
        solo[labels[piece], frames] = True
    for start, stop in runs(chances[-2] > 0.7):
        solo[-1, start + QUIET_MARGIN : stop - 1] = True
    return solo


def describe(evidence: Evidence, labels: Ints, chances: Floats, solo: Bools, span: range) -> Floats:
    """The cues that the first pass gives: (speakers, frames, cues)."""
    talk = chances[:-3]
    fits = np.zeros((4, *talk.shape), np.float32)
    if inside := _pieces_in(evidence, span):
        rows = np.array([piece for piece, _ in inside])
        scores = np.concatenate([_fits(evidence, labels, rows, kind) for kind in ("fused", "spectrum")])
        for column, (_, frames) in enumerate(inside):
            fits[..., frames] = scores[..., column, None]
    sums = np.pad(talk, ((0, 0), (AROUND_FRAMES + 1, AROUND_FRAMES))).cumsum(axis=1)
    around = (sums[:, 2 * AROUND_FRAMES + 1 :] - sums[:, : len(span)]).clip(0) / (2 * AROUND_FRAMES)
    cues = [talk, solo[:-1], *fits, np.sqrt(around), np.sqrt(talk.mean(axis=1, keepdims=True))]
    cues += [*chances[-3:], solo[:-1].any(axis=0)]
    return np.stack(np.broadcast_arrays(*cues), axis=-1, dtype=np.float32)


def _fits(evidence: Evidence, labels: Ints, rows: Ints, kind: str) -> Floats:
    """How well pieces fit each speaker's other pieces, plain and behind the best: (2, speakers, pieces)."""
    vectors, scale = getattr(evidence, kind)[rows], getattr(evidence, f"{kind}_scale")
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, 0)
    weights = (np.arange(labels.max() + 1)[:, None] == labels[rows]) * evidence.pieces.lengths[rows]
    totals = weights.sum(axis=1, keepdims=True) - weights + 10
    fits = scale.position(weights @ scores / totals).clip(-3, 3)
    return np.stack([fits, fits - fits.max(axis=0)]) / 2


def _pieces_in(evidence: Evidence, span: range) -> list[tuple[int, slice]]:
    """Each piece that reaches into a span, with its frames there."""
    spans = evidence.pieces.spans - span.start
    inside = np.flatnonzero((spans[:, 1] > 0) & (spans[:, 0] < len(span)))
    return [(piece, slice(max(spans[piece, 0], 0), spans[piece, 1])) for piece in inside.tolist()]
