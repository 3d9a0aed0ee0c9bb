"""pyannote's segmentation 3.0: who of up to three local speakers talks when, in ten seconds of audio."""

from functools import cache, partial
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from diafuse.dsp.units import FRAME, Floats
from diafuse.models.session import quick_session
from diafuse.models.speedups import quick_segmenter

WINDOW_SAMPLES = 160_000
WINDOW_FRAMES = 294  # the network's 589 steps of 270 samples, two to a frame
LEAD_SAMPLES = 360  # step i is centred on sample 270 i + 495, so frame 0 begins this far into the window
COARSE_STRIDES = (1, 2, 4, 4)  # steps that each LSTM takes at once; the higher ones' inputs change slowly

# Which local speakers talk in each of the network's classes: nobody, A, B, C, AB, AC, BC.
CLASSES = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], dtype=np.float32
)


def window_span(first_frame: int) -> tuple[int, int]:
    """The samples to feed the network for a window that begins at a frame."""
    start = first_frame * FRAME - LEAD_SAMPLES
    return start, start + WINDOW_SAMPLES


@cache
def load_segmenter(path: Path, coarse: bool = False) -> InferenceSession:
    """The pinned segmenter, loaded once a process.

    The `coarse` form takes three fifths of the time. It finds a little less of long overlaps.
    """
    strides = COARSE_STRIDES if coarse else (1,) * len(COARSE_STRIDES)
    rewrite = partial(quick_segmenter, samples=WINDOW_SAMPLES, frames=WINDOW_FRAMES, strides=strides)
    return quick_session(path, rewrite, "coarse" if coarse else "quick")


def segment(session: InferenceSession, windows: Floats) -> Floats:
    """Each class's probability: (windows, WINDOW_SAMPLES) -> (windows, WINDOW_FRAMES, classes)."""
    return np.exp(session.run(None, {"input_values": windows[:, None]})[0])
