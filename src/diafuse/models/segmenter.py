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

# Which local speakers talk in each of the network's classes: nobody, A, B, C, AB, AC, BC.
CLASSES = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], dtype=np.float32
)


def window_span(first_frame: int) -> tuple[int, int]:
    """The samples to feed the network for a window that begins at a frame."""
    start = first_frame * FRAME - LEAD_SAMPLES
    return start, start + WINDOW_SAMPLES


@cache
def load_segmenter(path: Path) -> InferenceSession:
    """The pinned segmenter, loaded once a process."""
    return quick_session(path, partial(quick_segmenter, samples=WINDOW_SAMPLES))


def segment(session: InferenceSession, windows: Floats) -> Floats:
    """Each class's probability: (windows, WINDOW_SAMPLES) -> (windows, WINDOW_FRAMES, classes)."""
    steps = np.exp(session.run(None, {"input_values": windows[:, None]})[0])
    return (steps[:, 0:-1:2] + steps[:, 1::2]) / 2
