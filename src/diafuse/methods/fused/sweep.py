"""One pass over a line's audio, in which each block is segmented, cut into pieces and described.

Done together, the audio is read once, and one thread's NumPy runs while another's network has no need of the
interpreter.
"""

from collections.abc import Callable, Sequence

import numpy as np

from diafuse.methods.fused.local import (
    Pieces,
    Segmentation,
    cut_solo,
    pair_pieces,
    segment_unmuted,
    window_borders,
    window_starts,
)
from diafuse.models.hub import segmenter_path
from diafuse.models.segmenter import WINDOW_FRAMES, load_segmenter, window_span
from diafuse.parallel import parallel_map
from diafuse.streams import Block, Stream
from diafuse.streams.describe import describe_block, surroundings
from diafuse.streams.scene import Scene
from diafuse.units import FRAME, Floats, Ints

BATCH = 3  # windows in a block; more gain little, and leave a core idle at the end


def sweep(
    scene: Scene, streams: Sequence[Stream], hop: int, threads: int | None, advance: Callable[[float], None]
) -> tuple[Segmentation, Pieces, dict[str, Floats]]:
    """Slide the segmenter `hop` frames at a time. The vectors are by stream, (pieces, dimensions)."""
    session, starts = load_segmenter(segmenter_path()), window_starts(scene.frames, hop)
    borders = window_borders(starts, scene.frames)

    def work(windows: Ints) -> tuple[Floats, Ints, list[Floats]]:
        own = starts[windows]
        first, last = surroundings(FRAME * np.r_[own, own + WINDOW_FRAMES + 1])
        block = scene.block(first, last)

        def read(start: int, stop: int) -> Block:
            part = slice(start - first, stop - first)
            return Block(block.audio[:, part], block.mono[part])

        classes = segment_unmuted(session, np.stack([read(*window_span(start)).mono for start in own]))
        spans = cut_solo(classes, own, borders[windows[0] : windows[-1] + 2])
        return classes, spans, [describe_block(each, read, spans * FRAME) for each in streams if len(spans)]

    batches = np.array_split(np.arange(len(starts)), -(-len(starts) // BATCH))
    classes, spans, described = zip(*parallel_map(work, batches, threads, advance), strict=True)
    segmentation = Segmentation(scene.frames, starts, np.concatenate(classes))
    vectors = zip(streams, *filter(None, described), strict=True)
    return (
        segmentation,
        pair_pieces(segmentation, np.concatenate(spans)),
        {stream.name: np.vstack(parts) for stream, *parts in vectors if parts},
    )
