"""What the segmenter hears, window by window, and the pieces of solo speech that follow from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from diafuse.frames import runs
from diafuse.models.hub import segmenter_path
from diafuse.models.segmenter import CLASSES, WINDOW_FRAMES, load_segmenter, segment, window_span
from diafuse.parallel import parallel_map
from diafuse.streams.scene import Scene
from diafuse.units import FRAME, RATE, Floats, Ints

BATCH = 2  # windows run at once; more gain little, and leave a core idle at the end
SHORTEST_PIECE = 9  # frames (0.3 s); less says too little about a speaker
LONGEST_PIECE = 45  # frames (1.5 s); more too often hides a change of speaker


def window_starts(frames: int, hop: int) -> Ints:
    """The first frames of evenly spread windows, at most `hop` apart, that cover a recording."""
    last = max(frames - WINDOW_FRAMES, 0)
    return np.linspace(0, last, -(-last // hop) + 1).round().astype(int)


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

    def solo_runs(self) -> Iterator[Ints]:
        """Runs of one slot alone, each from the window that is most central there: (runs, 2) at a time."""
        borders = [0, *(self.starts[1:] + self.starts[:-1] + WINDOW_FRAMES) // 2, self.frames]
        for start, classes, low, high in zip(self.starts, self.classes, borders, borders[1:], strict=False):
            best = classes[low - start : high - start].argmax(axis=1)
            for solo in (1, 2, 3):
                yield low + runs(best == solo)


def run_segmenter(
    scene: Scene, hop: int, threads: int | None, advance: Callable[[float], None]
) -> Segmentation:
    """Slide the segmenter over the mono mix, `hop` frames at a time."""

    def work(batch: Ints) -> Floats:
        return segment(session, np.stack([scene.block(*window_span(first)).mono for first in batch.tolist()]))

    session = load_segmenter(segmenter_path())
    starts = window_starts(scene.frames, hop)
    batches = np.array_split(starts, -(-len(starts) // BATCH))
    return Segmentation(
        scene.frames, starts, np.concatenate(list(parallel_map(work, batches, threads, advance)))
    )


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


def cut_pieces(segmentation: Segmentation) -> Pieces:
    """Cut solo speech into pieces, and pair those that share a window."""
    cuts = [
        np.linspace(start, stop, -((start - stop) // LONGEST_PIECE) + 1).round()
        for start, stop in np.concatenate(list(segmentation.solo_runs()))
        if stop - start >= SHORTEST_PIECE
    ]
    spans = np.array(sorted(span for cut in cuts for span in pairwise(cut)), int)
    spans = spans.reshape(-1, 2)

    seen, same, different = [], [], []
    alone, looks = np.zeros((2, len(spans)), np.float32)
    for window, start in enumerate(segmentation.starts):
        inside = range(*np.searchsorted(spans.mean(axis=1), [start, start + WINDOW_FRAMES]))
        placed: list[tuple[int, int]] = []
        for piece in inside:
            low, high = np.maximum(spans[piece] - start, 0)
            shares = segmentation.slots[window, low:high].mean(axis=0)
            alone[piece] += segmentation.classes[window, low:high, 1:4].mean(axis=0).max()
            looks[piece] += 1
            slot = int(shares.argmax())
            if 2 * shares[slot] > shares.sum() and shares[slot] > 0.3:
                same += [(other, piece) for other, its in placed if its == slot]
                different += [(other, piece) for other, its in placed if its != slot]
                placed.append((piece, slot))
                seen.append((piece, window, slot))
    return Pieces(
        spans,
        alone / np.maximum(looks, 1),
        np.array(seen, int).reshape(-1, 3),
        np.array(same, int).reshape(-1, 2),
        np.array(different, int).reshape(-1, 2),
    )
