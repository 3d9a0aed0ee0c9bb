"""Writing WAV files of one channel at any rate and depth. One that passes 4 GB becomes RF64."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from diafuse.dsp.units import Floats

ENCODINGS = {16: ("pcm_s16le", "s16"), 24: ("pcm_s24le", "s32"), 32: ("pcm_f32le", "flt")}  # by bits


@contextmanager
def wav_writer(path: Path, rate: int, bits: int) -> Iterator[Callable[[Floats], None]]:
    """Yield a function that appends (samples,), with 1 for full scale."""
    codec, sample_type = ENCODINGS[bits]
    options = {"rf64": "auto", "fflags": "+bitexact"}
    with path.open("wb") as file, av.open(file, "w", "wav", container_options=options) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        container.start_encoding()

        def write(audio: Floats) -> None:
            if len(audio):
                frame = av.AudioFrame.from_ndarray(_quantised(audio, bits)[None], sample_type, "mono")
                frame.sample_rate = rate
                container.mux(stream.encode(frame))

        yield write


def _quantised(audio: Floats, bits: int) -> np.ndarray:
    if bits == 32:
        return np.ascontiguousarray(audio, np.float32)
    full_scale = 1 << (bits - 1)
    whole = np.rint(audio * full_scale).clip(-full_scale, full_scale - 1)
    return whole.astype(np.int16) if bits == 16 else whole.astype(np.int32) << 8
