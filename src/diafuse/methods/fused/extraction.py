"""One pass over a channel group's audio, in which each block is segmented and its segments described.

Done together, the audio is read once, and one thread's NumPy runs while another's network has no need of the
interpreter.
"""

from collections.abc import Sequence

import numpy as np
from onnxruntime import InferenceSession

from diafuse.audio.protocol import Audio
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.methods.fused.known_speech import silence_outside
from diafuse.methods.fused.segmentation import Segmentation, segment_unmuted, window_borders, window_starts
from diafuse.methods.fused.segments import Segments, cut_solo, pair_segments
from diafuse.models.segmenter import WINDOW_FRAMES, window_span
from diafuse.options import Span
from diafuse.runtime import Runtime
from diafuse.spatial.frontend import Block, Frontend
from diafuse.streams import Stream
from diafuse.streams.describe import describe_block, surroundings

BATCH = 3  # windows in a block, times their overlap; more gain little, and leave a core idle at the end
LARGEST_BATCH = 15  # windows; enough that several overlap at a block's edges too


def extract(
    audio: Audio,
    frontend: Frontend,
    segmenter: InferenceSession,
    streams: Sequence[Stream],
    hop: int,
    speech: Sequence[Span] | None,
    runtime: Runtime,
) -> tuple[Segmentation, Segments]:
    """Slide the segmenter over all of the audio, `hop` frames at a time. `speech` is what the user knows."""
    frames = -(-audio.samples // FRAME)
    starts = window_starts(frames, hop)
    borders = window_borders(starts, frames)

    def work(rows: Ints) -> tuple[Floats, Ints, list[Floats]]:
        return extract_block(
            audio, frontend, segmenter, streams, starts[rows], borders[rows[0] : rows[-1] + 2], speech
        )

    batches = np.array_split(
        np.arange(len(starts)), -(-len(starts) // min(BATCH * WINDOW_FRAMES // hop, LARGEST_BATCH))
    )
    classes, spans, described = zip(*runtime.map(work, batches, "listening"), strict=True)
    segmentation = Segmentation(frames, starts, np.concatenate(classes))
    by_stream = zip(streams, *filter(None, described), strict=True)
    vectors = {stream.name: np.vstack(parts) for stream, *parts in by_stream if parts}
    return segmentation, pair_segments(segmentation, np.concatenate(spans), vectors)


def extract_block(
    audio: Audio,
    frontend: Frontend,
    segmenter: InferenceSession,
    streams: Sequence[Stream],
    starts: Ints,
    borders: Ints,
    speech: Sequence[Span] | None,
) -> tuple[Floats, Ints, list[Floats]]:
    """Consecutive windows' classes, the spans that they give between `borders`, and each stream's vectors."""
    first, last = surroundings(FRAME * np.r_[starts, starts + WINDOW_FRAMES + 1])
    block = frontend.apply(audio.read(first, last))

    def read(start: int, stop: int) -> Block:
        part = slice(start - first, stop - first)
        return Block(block.audio[:, part], block.mono[part], frontend.origin + start / RATE)

    classes = segment_unmuted(segmenter, np.stack([read(*window_span(start)).mono for start in starts]))
    mono = read(borders[0] * FRAME, borders[-1] * FRAME).mono
    spans = cut_solo(silence_outside(classes, starts, speech), starts, borders, mono)
    return classes, spans, [describe_block(each, read, spans * FRAME) for each in streams if len(spans)]
