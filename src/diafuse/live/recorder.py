"""A WAV file that is whole after every write, so that a crash leaves it playable."""

import struct
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

import numpy as np

from diafuse.audio.decode.resample import Samples
from diafuse.errors import InputError
from diafuse.files import AnyPath

HEADER_BYTES = 80
LARGEST_RIFF = 0xFFFFFFFF  # bytes; past this the file becomes RF64 (EBU Tech 3306)


class Recorder:
    """Keeps 16-bit samples as they are, and any others as floats. With no path, the file has no name."""

    def __init__(self, path: AnyPath | None, rate: int, channels: int) -> None:
        self.path, self.samples = path, 0
        self._rate, self._channels = rate, channels
        self._type: np.dtype[np.number] = np.dtype("<i2")
        if path is not None and Path(path).suffix.lower() != ".wav":
            raise InputError(f"{path}: a recording is written as WAV, so the name must end in .wav")
        try:
            self._file: IO[bytes] = TemporaryFile() if path is None else Path(path).open("x+b")  # noqa: SIM115
        except FileExistsError:
            raise InputError(f"{path}: exists, and a recording is never written over a file") from None
        except OSError as error:
            raise self._failure(error) from None
        self.write(np.zeros((channels, 0), np.int16))

    def write(self, block: Samples) -> None:
        """Add (channels, samples), as int16 or float32."""
        if not self.samples:
            self._type = block.dtype.newbyteorder("<")
        if block.dtype.kind != self._type.kind:
            block = block / 32768 if block.dtype.kind == "i" else np.rint(block * 32768).clip(-32768, 32767)
        try:
            self._file.seek(HEADER_BYTES + self.samples * self._channels * self._type.itemsize)
            self._file.write(block.T.astype(self._type).tobytes())
            self._file.seek(0)
            self._file.write(self._header(self.samples + block.shape[1]))
            self._file.flush()
        except OSError as error:
            raise self._failure(error) from None
        self.samples += block.shape[1]

    def mapped(self) -> Samples:
        """All that was written, left on the disk: (channels, samples)."""
        return np.memmap(self._file, self._type, "r", HEADER_BYTES, (self.samples, self._channels)).T

    def close(self) -> None:
        """A file that holds nothing is removed."""
        try:
            self._file.close()
        except OSError:  # a write has failed, and said so
            return
        if self.path is not None and not self.samples:
            Path(self.path).unlink(missing_ok=True)

    def _header(self, samples: int) -> bytes:
        width = self._type.itemsize
        frame = self._channels * width
        data, whole = samples * frame, samples * frame + HEADER_BYTES - 8
        large = whole > LARGEST_RIFF
        kind = 3 if self._type.kind == "f" else 1
        return b"".join(
            [
                struct.pack("<4sI4s", b"RF64" if large else b"RIFF", 2**32 - 1 if large else whole, b"WAVE"),
                struct.pack("<4sIQQQI", b"ds64" if large else b"JUNK", 28, whole, data, samples, 0),
                struct.pack("<4sIHH", b"fmt ", 16, kind, self._channels),
                struct.pack("<IIHH", self._rate, self._rate * frame, frame, 8 * width),
                struct.pack("<4sI", b"data", 2**32 - 1 if large else data),
            ]
        )

    def _failure(self, error: OSError) -> InputError:
        return InputError(f"{self.path or gettempdir()}: cannot write: {error.strerror}")
