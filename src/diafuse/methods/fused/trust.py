"""Trust that is earned: does a stream know a speaker again, later on?

Within one of the segmenter's windows, "same speaker" also means "close in time", so a stream that only
drifts looks good there. Here each is judged on segments 10 to 60 s apart, against the streams that describe
the voice itself. Its *separation* is how far its scores for one speaker's pairs lie above those for two
speakers', in deviations of the latter. Place also decides frame by frame, so it is tried that way too.
"""

from collections.abc import Iterator

import numpy as np

from diafuse.dsp.excerpts import best_of_each_part
from diafuse.dsp.frames import split
from diafuse.dsp.units import Floats, Ints
from diafuse.fusion.calibration import cosines, normalise
from diafuse.methods.fused import config, first_pass, spatial_posteriors
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.segments import Segments
from diafuse.runtime import Runtime

ANCHORS = 200  # segments, at most, spread evenly, whose pairs are used
MATCHES = 3  # an anchor's best matches by the spectrum are taken for the same speaker
LEAST_PAIRS = 4  # of each kind; fewer show nothing
LAG_TERMS = 3  # of the polynomial in the distance in time
LEAST_SPREAD = 0.01  # of cosines; a stream that varies less tells nothing
TRIAL_FRAMES, TRIAL_BLOCKS = 2700, 12  # direction models are tried on 90 s, leaving out one block at a time
MOST_TRIALS = 3
SMOOTHING_FRAMES = 5  # 170 ms, about the shortest turn
LEAST_FITTED_FRAMES = 45  # 1.5 s behind a speaker's model; one with less is not tried

type Pairs = tuple[Ints, Ints]  # of one speaker and of two, each (pairs, 2)


def separations(segments: Segments, pairs: Pairs) -> dict[str, float]:
    """Each stream's separation of some pairs, beyond what their distance in time explains."""
    if min(map(len, pairs)) < LEAST_PAIRS:
        return dict.fromkeys(segments.vectors, 0.0)
    both, same = np.vstack(pairs), np.arange(sum(map(len, pairs))) < len(pairs[0])
    lags = np.abs(np.diff(segments.spans[both, 0])) / config.DISTANT_FRAMES[1]
    design = np.column_stack([same, lags ** np.arange(LAG_TERMS)])
    found = {}
    for name, vectors in segments.vectors.items():
        scores = cosines(normalise(vectors, segments.lengths, segments.same), both)
        fitted = np.linalg.lstsq(design, scores)[0]
        found[name] = float(fitted[0] / ((scores - design @ fitted)[~same].std() + LEAST_SPREAD))
    return found


def pairs_by_score(segments: Segments, vectors: Floats) -> Pairs:
    """Distant pairs by another stream, before clustering: each anchor's best matches, and the worse half."""
    distant = list(_distant(segments))
    scores = [cosines(vectors, own) for own in distant]
    best = [own[np.argsort(-each)[:MATCHES]] for own, each in zip(distant, scores, strict=True)]
    pairs, score = np.concatenate(distant), np.concatenate(scores)
    return np.concatenate(best), pairs[score < (np.median(score) if len(score) else 0)]


def pairs_by_label(segments: Segments, labels: Ints) -> Pairs:
    """Distant pairs by the speakers that other streams found."""
    pairs = np.concatenate(list(_distant(segments)))
    same = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    return pairs[same], pairs[~same]


def _distant(segments: Segments) -> Iterator[Ints]:
    """Each anchor's pairs with the longer segments at the right distance."""
    yield np.empty((0, 2), int)
    rows = np.flatnonzero(segments.lengths >= config.JUDGED_SEGMENT_FRAMES)
    starts, (near, far) = segments.spans[rows, 0], config.DISTANT_FRAMES
    near = min(near, int(np.ptp(segments.spans)) // 4)
    for index in range(0, len(rows), len(rows) // ANCHORS + 1):
        lags = np.abs(starts - starts[index])
        others = rows[(lags > near) & (lags < far)]
        yield np.column_stack([np.full_like(others, rows[index]), others])


def place_separation(group: Features, labels: Ints, enough: float, runtime: Runtime) -> float | None:
    """`frame_separation` on the stretches with most changes of speaker. None if it cannot be measured.

    People who move spoil a stretch, so the best of a few counts, or the first that is `enough`.
    """
    spans, changes = group.segments.spans, np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    lasts = np.searchsorted(spans[:, 0], spans[:, 0] + TRIAL_FRAMES) - 1
    trials = int(np.clip(np.ptp(spans) // TRIAL_FRAMES, 1, MOST_TRIALS))
    found: list[float] = []
    for first in best_of_each_part(changes[lasts] - changes, trials):
        stretch = range(spans[first, 0], spans[lasts[first], 1])
        if max(found, default=0) < enough:
            found += filter(None, [frame_separation(group, labels, stretch, runtime)])
    return max(found, default=None)


def frame_separation(group: Features, labels: Ints, stretch: range, runtime: Runtime) -> float | None:
    """How well direction models tell who talks, frame by frame, in blocks that they were not fitted on.

    It is the d' between a speaker's share of their own solo frames and of the others', on average.
    """
    talk = first_pass.activity(group.segmentation, group.segments, labels, stretch)
    solo = first_pass.solo_frames(group.segments, labels, talk, stretch)
    frames = len(stretch) // TRIAL_BLOCKS + 1
    parts = split(range(len(stretch)), frames)
    blocks = spatial_posteriors.in_blocks(group.audio, group.frontend, stretch, frames, runtime)
    held_out = spatial_posteriors.nearness(len(blocks)) * (1 - np.eye(len(blocks), dtype=np.float32))
    shares = spatial_posteriors.of_blocks(blocks, solo, held_out, 0, runtime)[0][1]  # weighted towards onsets

    counts = np.array([solo[:-1, part.start : part.stop].sum(axis=1) for part in parts])
    fitted = np.repeat(counts.sum(axis=0) - counts >= LEAST_FITTED_FRAMES, list(map(len, parts)), axis=0).T
    found, weights = [], []
    for share, own, known in zip(shares[:-1] / (shares.sum(axis=0) + 1e-9), solo[:-1], fitted, strict=True):
        smoothed = np.convolve(share, np.ones(SMOOTHING_FRAMES), "same")
        high, low = smoothed[own & known], smoothed[~own & solo[:-1].any(axis=0) & known]
        if len(high) and len(low):
            found.append((high.mean() - low.mean()) / np.sqrt((high.var() + low.var()) / 2 + 1e-9))
            weights.append(len(high))
    return float(np.average(found, weights=weights)) if found else None
