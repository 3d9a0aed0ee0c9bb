"""Choosing streams by name, and running them over spans of a recording."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from diafuse.errors import InputError, ModelError
from diafuse.parallel import parallel_map
from diafuse.spatial.stft import LEAD_FRAMES
from diafuse.streams.base import Stream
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
    streams: Sequence[Stream],
    scene: Scene,
    spans: Ints,
    threads: int | None,
    advance: Callable[[float], None] = lambda done: None,
    block: int = BLOCK,
) -> dict[str, Floats]:
    """Each stream's vectors by name, for spans in order: (spans, 2) in samples -> (spans, dimensions)."""

    def work(group: Ints) -> list[Floats]:
        first = int(group.min()) - LEAD_FRAMES * FRAME
        audio = scene.block(first, int(group.max()) + FRAME)
        return [_checked(stream, stream(audio, group - first), len(group)) for stream in streams]

    groups = np.split(spans, np.flatnonzero(np.diff(spans[:, 0] // block)) + 1)
    parts = list(parallel_map(work, groups, threads, advance))
    return {stream.name: np.vstack([part[i] for part in parts]) for i, stream in enumerate(streams)}


def _checked(stream: Stream, vectors: Floats, count: int) -> Floats:
    vectors = np.asarray(vectors, np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise InputError(
            f"the stream {stream.name!r} must give finite numbers of shape ({count}, dimensions), "
            f"and gave shape {vectors.shape}"
        )
    return vectors
