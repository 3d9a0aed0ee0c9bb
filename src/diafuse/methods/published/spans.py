"""Streams that describe spans, such as embeddings, in methods that were made for frames."""

import numpy as np

from diafuse.audio.protocol import Audio
from diafuse.dsp.features import HOP, WINDOW
from diafuse.dsp.units import Ints
from diafuse.methods.published.framewise import Frames, principal
from diafuse.runtime import Runtime
from diafuse.spatial.frontend import Frontend
from diafuse.streams import Stream
from diafuse.streams.describe import describe

SHORTEST = 4800  # samples: 0.3 s; a shorter span is widened, so that no stream meets less than usual
FLOOR = 1.5  # of the meeting's variance; a span is one draw, so a cluster's own spread says little
DIMENSIONS = 8  # principal components kept: enough to tell a meeting's speakers apart


def hold(
    stream: Stream, audio: Audio, frontend: Frontend, frames: Ints, runtime: Runtime, edges: Ints
) -> Frames:
    """Give each frame the vector of its span. Span i is `frames[edges[i] : edges[i + 1]]`."""
    starts = frames[edges[:-1]] * HOP
    spans = np.column_stack([starts, np.maximum(frames[edges[1:] - 1] * HOP + WINDOW, starts + SHORTEST)])
    described = describe(stream, audio, frontend, spans, runtime, stream.name)
    vectors = principal(described, DIMENSIONS)
    return Frames(np.repeat(vectors / (vectors.std() or 1), np.diff(edges), axis=0), FLOOR, held=True)
