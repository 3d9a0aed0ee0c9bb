"""Choosing streams by name, and running them over spans of a recording."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.stft import LEAD_FRAMES
from diafuse.dsp.units import FRAME, RATE, Floats, Ints
from diafuse.errors import InputError, ModelError
from diafuse.options import Options
from diafuse.runtime import Runtime
from diafuse.spatial.frontend import Block, Frontend
from diafuse.streams import Stream
from diafuse.streams.delay import Delay
from diafuse.streams.level import Level
from diafuse.streams.place import Place
from diafuse.streams.spectrum import Spectrum
from diafuse.streams.voice import VoiceEmbedding

if TYPE_CHECKING:
    from diafuse.models.embedder import Embedder

SPATIAL = ("delay", "level", "place")  # the streams that need two channels or more
BLOCK = 20 * RATE  # samples; spans that start in one are described together


def asked_streams(options: Options, default: tuple[str, ...]) -> tuple[str | Stream, ...]:
    """The streams that the user named, or else those given a fixed weight, or else the method's own."""
    weights = options.weighting.items() if isinstance(options.weighting, Mapping) else ()
    return options.streams or tuple(name for name, weight in weights if weight) or default


def built_in(name: str, frontend: Frontend, embedder: Embedder | None) -> Stream:
    """One of the five streams."""
    if name != "voice":
        streams: dict[str, Stream] = {s.name: s for s in (Spectrum(), Delay(), Level(), Place(frontend))}
        return streams[name]
    if embedder is None:
        raise ModelError(
            "the voice stream needs the voice model; run `diafuse models`, or give --voice-model"
        )
    return VoiceEmbedding(embedder)


def describe(
    stream: Stream,
    audio: Audio,
    frontend: Frontend,
    spans: Ints,
    runtime: Runtime,
    stage: str | None = None,
    block: int = BLOCK,
) -> Floats:
    """A stream's vectors for spans in order: (spans, 2) in samples -> (spans, dimensions)."""
    work = partial(describe_block, stream, lambda start, stop: frontend.apply(audio.read(start, stop), start))
    groups = np.split(spans, np.flatnonzero(np.diff(spans[:, 0] // block)) + 1)
    return np.vstack(list(runtime.map(work, groups, stage)))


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
