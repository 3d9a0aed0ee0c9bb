"""Streams that describe spans, such as embeddings, in methods that were made for frames."""

import numpy as np

from diafuse.errors import InputError, ModelError
from diafuse.features import HOP, WINDOW
from diafuse.fusion.framewise import Frames, principal
from diafuse.options import Options, Progress
from diafuse.streams import Stream
from diafuse.streams.place import Place
from diafuse.streams.scene import Scene
from diafuse.units import RATE, Floats, Ints

BLOCK = 30 * RATE  # samples; the spans that start in one are described together
SHORTEST = 4800  # samples: 0.3 s; a shorter span is widened, so that no stream meets less than usual
FLOOR = 1.5  # of the meeting's variance; a span is one draw, so a cluster's own spread says little
DIMENSIONS = 8  # principal components kept: enough to tell a meeting's speakers apart


def span_stream(name: str, scene: Scene, options: Options, progress: Progress) -> Stream:
    """The built-in `place` or `voice` stream."""
    if name == "place":
        return Place(scene)
    from diafuse.models.embedder import load_embedder  # only this stream needs ONNX Runtime
    from diafuse.models.hub import voice_model_path
    from diafuse.streams.voice import Voice

    path, _ = voice_model_path(options.voice_model, progress)
    if path is None:
        raise ModelError(
            "the voice stream needs the voice model; run `diafuse models`, or give --voice-model"
        )
    return Voice(load_embedder(path))


def describe(stream: Stream, scene: Scene, frames: Ints, progress: Progress, edges: Ints) -> Frames:
    """Give each frame the vector of its span. Span i is `frames[edges[i] : edges[i + 1]]`."""
    starts = frames[edges[:-1]] * HOP
    spans = np.column_stack([starts, np.maximum(frames[edges[1:] - 1] * HOP + WINDOW, starts + SHORTEST)])
    parts = []
    for group in np.split(spans, np.flatnonzero(np.diff(starts // BLOCK)) + 1):
        first, last = int(group.min()), int(group.max())
        progress(stream.name, first / scene.recording.samples)
        parts.append(_checked(stream, stream(scene.block(first, last), group - first), len(group)))
    progress(stream.name, 1.0)
    vectors = principal(np.vstack(parts), DIMENSIONS)
    return Frames(np.repeat(vectors / (vectors.std() or 1), np.diff(edges), axis=0), FLOOR, held=True)


def _checked(stream: Stream, vectors: Floats, count: int) -> Floats:
    vectors = np.asarray(vectors, np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise InputError(
            f"the stream {stream.name!r} must give finite numbers of shape ({count}, dimensions), "
            f"and gave shape {vectors.shape}"
        )
    return vectors
