"""What the segmenter hears, window by window, and the pieces of solo speech that follow from it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
from onnxruntime import InferenceSession

from diafuse.frames import runs
from diafuse.models.segmenter import CLASSES, LEAD_SAMPLES, WINDOW_FRAMES, segment
from diafuse.units import FRAME, RATE, Floats, Ints

MUTE_POWER = 1e-8  # 60 dB under loud speech, as on a track that is gated or muted
SHORTEST_MUTE = 9  # frames (0.3 s); less is a pause within a turn
SHORTEST_PIECE = 9  # frames (0.3 s); less says too little about a speaker
LONGEST_PIECE = 45  # frames (1.5 s); more too often hides a change of speaker
LEAST_SLOT = 0.3  # the mean chance that a slot talks in a piece, for the piece to be that slot's


def window_starts(frames: int, hop: int) -> Ints:
    """The first frames of evenly spread windows, at most `hop` apart, that cover a recording."""
    last = max(frames - WINDOW_FRAMES, 0)
    return np.linspace(0, last, -(-last // hop) + 1).round().astype(int)


def window_borders(starts: Ints, frames: int) -> Ints:
    """The frames between which each window is the most central: (windows + 1,)."""
    return np.r_[0, (starts[1:] + starts[:-1] + WINDOW_FRAMES) // 2, frames]


def segment_unmuted(session: InferenceSession, windows: Floats) -> Floats:
    """`segment`, with nobody talking where the line is mute. A window that is all mute costs nothing.

    The network carries speech on into such silence, and the pieces that hold some would form a speaker.
    """
    frames = windows[:, LEAD_SAMPLES:][:, : WINDOW_FRAMES * FRAME].reshape(len(windows), -1, FRAME)
    mute = frames.var(axis=2) < MUTE_POWER
    classes = np.zeros((*mute.shape, len(CLASSES)), np.float32)
    if (live := ~mute.all(axis=1)).any():
        classes[live] = segment(session, windows[live])
    for own, quiet in zip(classes, mute, strict=True):
        for start, stop in runs(quiet):
            if stop - start >= SHORTEST_MUTE:
                own[start:stop] = ~CLASSES.any(axis=1)
    return classes


@dataclass(frozen=True)
class Segmentation:
    """The segmenter's output. Each window has three *slots*, local speakers unrelated to other windows'."""

    frames: int
    starts: Ints  # (windows,)
    classes: Floats  # (windows, WINDOW_FRAMES, 7), probabilities

    @cached_property
    def slots(self) -> Floats:
        """The chance that each slot talks: (windows, WINDOW_FRAMES, 3)."""
        return self.classes @ CLASSES


@dataclass(frozen=True)
class Pieces:
    """Short stretches of one person talking alone, in order, and what the segmenter says about them."""

    spans: Ints  # (pieces, 2), start and stop in frames
    clarity: Floats  # (pieces,), how sure the segmenter is that just one person talks
    seen: Ints  # (sightings, 3): piece, window and slot, for each window that holds a piece
    same: Ints  # (pairs, 2): pieces that a window puts in one slot
    different: Ints  # (pairs, 2): pieces that a window puts in two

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
    """Cut consecutive windows' solo speech, each between its two borders, into spans: (pieces, 2)."""
    spans: list[tuple[int, int]] = []
    for own, start, (low, high) in zip(classes, starts, pairwise(borders), strict=True):
        best = own[low - start : high - start].argmax(axis=1)
        for first, last in low + np.concatenate([runs(best == solo) for solo in (1, 2, 3)]):
            if last - first >= SHORTEST_PIECE:
                spans += pairwise(np.linspace(first, last, -((first - last) // LONGEST_PIECE) + 1).round())
    return np.array(sorted(spans), int).reshape(-1, 2)


def pair_pieces(segmentation: Segmentation, spans: Ints) -> Pieces:
    """Find each span's slot in the windows that hold it, and pair the spans that share a window."""
    seen: list[tuple[int, int, int]] = []
    same: list[tuple[int, int]] = []
    different: list[tuple[int, int]] = []
    alone, looks = np.zeros((2, len(spans)), np.float32)
    middles, steps = spans.mean(axis=1), np.arange(WINDOW_FRAMES)
    for window, start in enumerate(segmentation.starts):
        inside = np.arange(*np.searchsorted(middles, [start, start + WINDOW_FRAMES]))
        covers = (steps >= spans[inside, :1] - start) & (steps < spans[inside, 1:] - start)
        classes = covers @ segmentation.classes[window] / covers.sum(axis=1, keepdims=True)
        alone[inside] += classes[:, 1:4].max(axis=1)
        looks[inside] += 1
        shares = classes @ CLASSES
        clear = shares.max(axis=1) > np.maximum(shares.sum(axis=1) / 2, LEAST_SLOT)
        placed = list(zip(inside[clear].tolist(), shares[clear].argmax(axis=1).tolist(), strict=True))
        seen += [(piece, window, slot) for piece, slot in placed]
        for (one, its), (other, theirs) in combinations(placed, 2):
            (same if its == theirs else different).append((one, other))
    return Pieces(
        spans,
        alone / np.maximum(looks, 1),
        np.array(seen, int).reshape(-1, 3),
        np.array(same, int).reshape(-1, 2),
        np.array(different, int).reshape(-1, 2),
    )
