"""Where live audio comes from: a pipe of 16-bit PCM, or a sound device."""

import os
import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from diafuse.audio.decode.resample import Samples
from diafuse.errors import DiafuseError, InputError, needs_extra

HEADERS = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"caff", b"ID3\x03", b"ID3\x04", b"\x1aE\xdf\xa3")
VIRTUAL_CHANNELS = 32  # a sound server offers this many or more, whatever the microphone has
BLOCK_SECONDS = 0.05
BUFFER_SECONDS = 0.3  # that the driver holds while this process waits for the CPU
STALLED_SECONDS = 5.0  # without a block, after which a device is taken to be gone


def read_pcm(descriptor: int, channels: int) -> Iterator[Samples]:
    """Interleaved 16-bit little-endian samples, as soon as they come: (channels, samples) each."""
    data, checked = b"", False
    while more := os.read(descriptor, 1 << 16):
        data += more
        if not checked and data.startswith(HEADERS):
            raise InputError(
                "standard input: is a sound file, not bare 16-bit PCM; "
                "use `arecord -t raw` or `ffmpeg -f s16le`, or `diafuse run` for a finished recording"
            )
        if checked := checked or len(data) >= 4:
            whole = len(data) - len(data) % (2 * channels)
            yield np.frombuffer(data[:whole], "<i2").reshape(-1, channels).T
            data = data[whole:]


@dataclass(frozen=True)
class Device:
    """A sound device that can record."""

    number: int
    name: str
    channels: int
    rate: int  # Hz
    default: bool

    @contextmanager
    def open(self, warn: Callable[[str], None]) -> Iterator[Iterator[Samples]]:
        """Record while the context lasts. Its value gives blocks of (channels, samples)."""
        library, blocks = _library(), queue.SimpleQueue[tuple[Samples, bool]]()

        def read() -> Iterator[Samples]:
            while True:
                try:
                    block, overflowed = blocks.get(timeout=STALLED_SECONDS)
                except queue.Empty:
                    raise InputError(f"{self.name}: the device has stopped giving sound") from None
                if overflowed:
                    warn(f"{self.name}: the driver lost some audio, as the computer is too busy")
                yield block

        try:
            stream = library.InputStream(
                self.rate,
                round(BLOCK_SECONDS * self.rate),
                self.number,
                self.channels,
                "int16",
                BUFFER_SECONDS,
                callback=lambda block, _, __, status: blocks.put((block.T.copy(), status.input_overflow)),
            )
            stream.start()
        except library.PortAudioError as error:
            raise InputError(
                f"{self.name}: cannot record {self.channels} channels at {self.rate} Hz: {error.args[0]}"
            ) from None
        try:
            yield read()
        finally:
            stream.close()


def devices() -> list[Device]:
    """Every device that can record, with the channels and the rate that are used unless others are given."""
    library = _library()
    return [
        Device(
            each["index"],
            each["name"],
            each["max_input_channels"] if each["max_input_channels"] < VIRTUAL_CHANNELS else 2,
            round(each["default_samplerate"]),
            each["index"] == library.default.device[0],
        )
        for each in library.query_devices()
        if each["max_input_channels"]
    ]


def find_device(wanted: str | None) -> Device:
    """The device with a number or some words of a name, or else the default one."""
    if not (known := {each.number: each for each in devices()}):
        raise InputError("no sound device can record; connect a microphone, or pipe PCM to `diafuse live -`")
    library = _library()
    try:
        found = library.query_devices(int(wanted) if wanted and wanted.isdecimal() else wanted, "input")
    except ValueError, OverflowError, library.PortAudioError:
        raise InputError(
            f"{wanted or 'default'}: does not name just one sound device; --list-devices shows them"
        ) from None
    return known[found["index"]]


def _library() -> Any:
    try:
        with needs_extra("live"):
            import sounddevice
    except OSError:
        raise DiafuseError("PortAudio is missing; on Debian or Ubuntu, install libportaudio2") from None
    return sounddevice
