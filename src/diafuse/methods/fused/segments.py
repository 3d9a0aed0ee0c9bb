"""Segments: short spans of one person talking alone, which are what gets clustered."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from diafuse.dsp.energy import frame_energy
from diafuse.dsp.frames import runs
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.segmentation import Segmentation, average
from diafuse.models.segmenter import CLASSES, WINDOW_FRAMES

VOTING_HOP = WINDOW_FRAMES // 2  # denser windows only repeat each other, so they share a vote
DIP = np.hanning(9)  # over frames; it evens out the closures of stops, and leaves pauses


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

    def only(self, *streams: str) -> Segments:
        """The same segments, as some of the streams see them."""
        return replace(self, vectors={name: self.vectors[name] for name in streams})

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


def cut_solo(classes: Floats, starts: Ints, borders: Ints, mono: Floats) -> Ints:
    """Cut the solo speech between the first and last of `borders` into spans: (segments, 2).

    Local speakers mean nothing across windows, so what is averaged over them is how many talk, and whether
    the speaker changes. No span holds a change. `mono` is the mix between those borders.
    """
    alone = classes[..., 1:4]
    padded = np.pad(alone, ((0, 0), (config.CHANGE_FRAMES, config.CHANGE_FRAMES), (0, 0)), "edge")
    before, after = padded[:, :WINDOW_FRAMES], padded[:, -WINDOW_FRAMES:]
    change = before.sum(axis=2) * after.sum(axis=2) - (before * after).sum(axis=2)
    parts = np.stack([classes[..., 0], alone.sum(axis=2), classes[..., 4:].sum(axis=2), change], axis=1)
    silence, solo, overlap, change = average(parts, starts, range(borders[0], borders[-1]))
    spans: list[tuple[int, int]] = []
    level = np.convolve(np.r_[np.sqrt(frame_energy(mono, FRAME)), 0], DIP)[len(DIP) // 2 :]
    for first, last in runs((solo > np.maximum(silence, overlap)) & (change < config.CHANGE)):
        if last - first >= config.SHORTEST_SEGMENT_FRAMES:
            spans += pairwise(_cuts(level, first, last))
    return borders[0] + np.array(spans, int).reshape(-1, 2)


def _cuts(level: Floats, first: int, last: int) -> list[int]:
    """The edges of one stretch's spans. They lie at dips in level, like changes that the segmenter misses."""
    cuts = [first]
    while last - cuts[-1] > config.LONGEST_SEGMENT_FRAMES:
        low = cuts[-1] + config.EARLIEST_CUT_FRAMES
        high = min(cuts[-1] + config.LONGEST_SEGMENT_FRAMES, last - config.LAST_PART_FRAMES)
        cuts.append(low + int(level[low : high + 1].argmin()))
    return [*cuts, last]


def pair_segments(segmentation: Segmentation, spans: Ints, vectors: Mapping[str, Floats]) -> Segments:
    """Find each span's local speaker in the windows that hold it. They vote on each pair of spans."""
    local: list[tuple[int, int, int]] = []
    votes: Counter[tuple[int, int]] = Counter()
    alone, windows = np.zeros((2, len(spans)), np.float32)
    middles, steps = spans.mean(axis=1), np.arange(WINDOW_FRAMES)
    for window, start in enumerate(segmentation.starts):
        inside = np.arange(*np.searchsorted(middles, [start, start + WINDOW_FRAMES]))
        covers = (steps >= spans[inside, :1] - start) & (steps < spans[inside, 1:] - start)
        classes = covers @ segmentation.classes[window] / covers.sum(axis=1, keepdims=True)
        alone[inside] += classes[:, 1:4].max(axis=1)
        windows[inside] += 1
        activity = classes @ CLASSES
        clear = activity.max(axis=1) > activity.sum(axis=1) / 2
        placed = list(zip(inside[clear].tolist(), activity[clear].argmax(axis=1).tolist(), strict=True))
        local += [(segment, window, speaker) for segment, speaker in placed]
        for (one, its), (other, theirs) in combinations(placed, 2):
            votes[one, other] += 1 if its == theirs else -1
    pairs, majority = np.array(list(votes), int).reshape(-1, 2), np.array(list(votes.values()), int)
    hop = np.diff(segmentation.starts).mean() if len(segmentation.starts) > 1 else VOTING_HOP
    counts = np.round(majority * min(hop / VOTING_HOP, 1)).astype(int)
    return Segments(
        spans,
        vectors,
        alone / np.maximum(windows, 1),
        np.array(local, int).reshape(-1, 3),
        pairs.repeat(counts.clip(0), axis=0),
        pairs.repeat((-counts).clip(0), axis=0),
    )
