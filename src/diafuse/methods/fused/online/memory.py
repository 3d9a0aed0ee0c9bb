"""A bounded memory of segments, from which each step builds what the offline stages expect."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from diafuse.dsp.units import Complexes, Floats, Ints
from diafuse.methods.fused.segmentation import Segmentation
from diafuse.methods.fused.segments import Segments, pair_segments
from diafuse.methods.fused.spatial_posteriors import Directions

SPEAKER_SEGMENTS = 40  # remembered of one speaker: about 45 s
MOST_SEGMENTS = 200  # of all together, which bounds a step's cost


class Sampled(NamedTuple):
    """A few of some frames' directions, and the scatter of them all."""

    directions: Directions
    scatter: Complexes  # (bins, channels, channels)


@dataclass(eq=False)
class Segment:
    """One segment, with all that has been worked out about it. Its start identifies it."""

    start: int  # frames
    stop: int
    vectors: dict[str, Floats] = field(default_factory=dict)  # by stream
    place: Sampled | None = None
    confidence: float = 0.0
    same: list[int] = field(default_factory=list)  # the starts of earlier segments of its local speaker,
    different: list[int] = field(default_factory=list)  # and of others
    cluster: int = -1  # in the latest clustering
    label: int = -1  # under which it was given out


def spans_of(memory: Sequence[Segment]) -> Ints:
    """(segments, 2), in frames."""
    return np.array([(each.start, each.stop) for each in memory], int).reshape(-1, 2)


def pair(memory: Sequence[Segment], fresh: int, window: Segmentation) -> Ints:
    """Pair the last `fresh` segments with the others in the newest window. Returns `Segments.local`."""
    paired = pair_segments(window, spans_of(memory), {})
    for row in range(len(memory) - fresh, len(memory)):
        memory[row].confidence = paired.confidence[row]
        memory[row].same, memory[row].different = (
            [memory[other].start for other in pairs[pairs[:, 1] == row, 0]]
            for pairs in (paired.same, paired.different)
        )
    return paired.local


def gather(memory: Sequence[Segment], streams: Sequence[str], local: Ints) -> Segments:
    """The memory as the offline stages take it."""
    rows = {each.start: row for row, each in enumerate(memory)}

    def pairs(partners: list[list[int]]) -> Ints:
        found = [(rows[start], row) for row, own in enumerate(partners) for start in own if start in rows]
        return np.array(found, int).reshape(-1, 2)

    return Segments(
        spans_of(memory),
        {name: np.stack([each.vectors[name] for each in memory]) for name in streams},
        np.array([each.confidence for each in memory], np.float32),
        local,
        pairs([each.same for each in memory]),
        pairs([each.different for each in memory]),
    )


def voices_of(memory: Sequence[Segment]) -> Floats:
    """The embeddings, with zeros for a segment that has none: (segments, dimensions)."""
    none = 0 * next(
        (each.vectors["voice"] for each in memory if "voice" in each.vectors), np.zeros(1, np.float32)
    )
    return np.stack([each.vectors.get("voice", none) for each in memory])


def forget(memory: list[Segment]) -> None:
    """Drop the oldest segments of whoever has most, so that one who is long silent is still known."""
    while memory:
        ((cluster, count),) = Counter(each.cluster for each in memory).most_common(1)
        if count <= SPEAKER_SEGMENTS and len(memory) <= MOST_SEGMENTS:
            break
        memory.remove(next(each for each in memory if each.cluster == cluster))
