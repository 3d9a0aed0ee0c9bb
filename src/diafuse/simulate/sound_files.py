"""Reading speech and responses as they are, with no change of level, and encoding what was simulated."""

from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from diafuse.audio.decode import MEDIA_SUFFIXES, decode_file
from diafuse.audio.decode.container import MAX_SECONDS, open_media
from diafuse.audio.track import Scratch
from diafuse.dsp.units import RATE, Floats
from diafuse.errors import InputError
from diafuse.files import atomic_write
from diafuse.simulate import mixing


@dataclass(frozen=True)
class Encoding:
    """FFmpeg's names for a container and a codec, and the codec's options."""

    container: str
    codec: str
    options: dict[str, str] = field(default_factory=dict)
    rate: int = RATE


LOSSLESS = {".flac": Encoding("flac", "flac"), ".wav": Encoding("wav", "pcm_s16le")}


def find_audio(folder: Path) -> list[Path]:
    """Every audio file in a folder and below it, in order."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in MEDIA_SUFFIXES)


def duration(path: Path) -> float | None:
    """Seconds, if the file states them."""
    with open_media(path) as media:
        return media.promised


def read_audio(path: Path, start: float = 0.0, end: float = MAX_SECONDS) -> Floats:
    """The audio between two times, at 16 kHz -> (channels, samples)."""
    with open_media(path) as media, closing(Scratch()) as scratch:
        decoded = decode_file(media, start, end, scratch, 1, lambda done: None)
        return np.array([track.read(0, decoded.samples) for track in decoded.tracks])


def write_audio(path: Path, audio: Floats, encoding: Encoding | None = None) -> None:
    """Write (channels, samples) within ±1, from 16-bit samples. The suffix gives the default encoding."""
    encoding = encoding or LOSSLESS[path.suffix]
    options = {"rf64": "auto"} if encoding.container == "wav" else {}
    layout = f"{len(audio)} channels" if len(audio) > 8 else f"{len(audio)}c"
    with (
        atomic_write(path) as draft,
        draft.open("wb") as file,
        av.open(file, "w", encoding.container, options) as output,
    ):
        stream = output.add_stream(encoding.codec, encoding.rate, dict(encoding.options), layout=layout)
        assert isinstance(stream, av.AudioStream)
        for start, block in mixing.blocks(audio):
            samples = np.rint(block * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16).T.reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(samples, "s16", layout)
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), start
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
