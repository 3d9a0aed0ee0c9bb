"""Segments: short spans of one person talking alone, which are what gets clustered."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.segmentation import Segmentation
from diafuse.models.segmenter import CLASSES, WINDOW_FRAMES


@dataclass(frozen=True)
class Segments:
    """Segments in order, with what the streams and the segmenter say about them."""

    spans: Ints  # (segments, 2), start and stop in frames
    vectors: Mapping[str, Floats]  # by stream, (segments, dimensions)
    confidence: Floats  # (segments,), the segmenter's probability that just one person talks
    local: Ints  # (n, 3): segment, window and local speaker, for each window that holds a segment
    same: Ints  # (pairs, 2): segments that a window gives to one local speaker
    different: Ints  # (pairs, 2): segments that a window gives to two

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def lengths(self) -> Ints:
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def seconds(self) -> Floats:
        return (self.lengths * FRAME / RATE).astype(np.float32)

    @cached_property
    def joined(self) -> Ints:
        """The pairs in `same` that were cut from one unbroken stretch of speech."""
        stretch = np.cumsum(np.r_[False, self.spans[1:, 0] > self.spans[:-1, 1]])
        return np.unique(self.same[stretch[self.same[:, 0]] == stretch[self.same[:, 1]]], axis=0)


def cut_solo(classes: Floats, starts: Ints, borders: Ints) -> Ints:
    """Cut consecutive windows' solo speech, each between its two borders, into spans: (segments, 2)."""
    spans: list[tuple[int, int]] = []
    for own, start, (low, high) in zip(classes, starts, pairwise(borders), strict=True):
        best = own[low - start : high - start].argmax(axis=1)
        for first, last in low + np.concatenate([runs(best == solo) for solo in (1, 2, 3)]):
            if last - first >= config.SHORTEST_SEGMENT_FRAMES:
                count = -((first - last) // config.LONGEST_SEGMENT_FRAMES)
                spans += pairwise(np.linspace(first, last, count + 1).round())
    return np.array(sorted(spans), int).reshape(-1, 2)


def pair_segments(segmentation: Segmentation, spans: Ints, vectors: Mapping[str, Floats]) -> Segments:
    """Find each span's local speaker in the windows that hold it, and pair the spans that share a window."""
    local: list[tuple[int, int, int]] = []
    same: list[tuple[int, int]] = []
    different: list[tuple[int, int]] = []
    alone, windows = np.zeros((2, len(spans)), np.float32)
    middles, steps = spans.mean(axis=1), np.arange(WINDOW_FRAMES)
    for window, start in enumerate(segmentation.starts):
        inside = np.arange(*np.searchsorted(middles, [start, start + WINDOW_FRAMES]))
        covers = (steps >= spans[inside, :1] - start) & (steps < spans[inside, 1:] - start)
        classes = covers @ segmentation.classes[window] / covers.sum(axis=1, keepdims=True)
        alone[inside] += classes[:, 1:4].max(axis=1)
        windows[inside] += 1
        activity = classes @ CLASSES
        clear = activity.max(axis=1) > np.maximum(activity.sum(axis=1) / 2, config.LEAST_LOCAL_ACTIVITY)
        placed = list(zip(inside[clear].tolist(), activity[clear].argmax(axis=1).tolist(), strict=True))
        local += [(segment, window, speaker) for segment, speaker in placed]
        for (one, its), (other, theirs) in combinations(placed, 2):
            (same if its == theirs else different).append((one, other))
    return Segments(
        spans,
        vectors,
        alone / np.maximum(windows, 1),
        np.array(local, int).reshape(-1, 3),
        np.array(same, int).reshape(-1, 2),
        np.array(different, int).reshape(-1, 2),
    )
