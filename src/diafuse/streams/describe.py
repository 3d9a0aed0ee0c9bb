"""Choosing streams by name, and running them over spans of a recording."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from diafuse.errors import InputError, ModelError
from diafuse.parallel import parallel_map
from diafuse.spatial.stft import LEAD_FRAMES
from diafuse.streams.base import Block, Stream
from diafuse.streams.delay import Delay
from diafuse.streams.level import Level
from diafuse.streams.place import Place
from diafuse.streams.scene import Scene
from diafuse.streams.spectrum import Spectrum
from diafuse.units import FRAME, RATE, Floats, Ints

SPATIAL = ("delay", "level", "place")  # the streams that need two channels or more
BLOCK = 20 * RATE  # samples; spans that start in one are described together


def built_in(name: str, scene: Scene, voice_model: Path | None) -> Stream:
    """One of the five streams."""
    if name != "voice":
        streams: dict[str, Stream] = {s.name: s for s in (Spectrum(), Delay(), Level(), Place(scene))}
        return streams[name]
    if voice_model is None:
        raise ModelError(
            "the voice stream needs the voice model; run `diafuse models`, or give --voice-model"
        )
    from diafuse.models.embedder import load_embedder  # only this stream needs ONNX Runtime
    from diafuse.streams.voice import Voice

    return Voice(load_embedder(voice_model))


def describe(
    stream: Stream,
    scene: Scene,
    spans: Ints,
    threads: int | None,
    advance: Callable[[float], None] = lambda done: None,
    block: int = BLOCK,
) -> Floats:
    """A stream's vectors for spans in order: (spans, 2) in samples -> (spans, dimensions)."""
    groups = np.split(spans, np.flatnonzero(np.diff(spans[:, 0] // block)) + 1)
    return np.vstack(
        list(parallel_map(partial(describe_block, stream, scene.block), groups, threads, advance))
    )


def describe_block(stream: Stream, read: Callable[[int, int], Block], spans: Ints) -> Floats:
    """The same for spans that lie close together. `read` gives the audio between two samples."""
    first, last = surroundings(spans)
    vectors = np.asarray(stream(read(first, last), spans - first), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(spans) or not vectors.size or not np.isfinite(vectors).all():
        raise InputError(
            f"the stream {stream.name!r} must give finite numbers of shape ({len(spans)}, dimensions), "
            f"and gave shape {vectors.shape}"
        )
    return vectors


def surroundings(spans: Ints) -> tuple[int, int]:
    """The samples that a stream is shown around some spans."""
    return int(spans.min()) - LEAD_FRAMES * FRAME, int(spans.max()) + FRAME
