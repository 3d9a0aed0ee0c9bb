"""Opening one local file with FFmpeg, and nothing else: no URL, no playlist's entries."""

import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard

from diafuse.audio.track import scratch_error
from diafuse.errors import InputError

STDIN = "-"
MAX_CHANNELS = 64
MAX_SECONDS = 24 * 3600
RATES = range(4_000, 768_001)  # Hz
REFERRING_FORMATS = {"concat", "dash", "hls", "imf", "lavfi", "mlv", "rtp", "rtsp", "sap", "sdp", "vobsub"}
UNSET_SIZES = {0, 0x7FFFFFFF, 0x7FFFF000, 0x80000000, 0xFFFFFFFF}  # what WAV writers leave until they finish
WAV_PACKET_BYTES = 1 << 18  # large packets keep Python out of the way
BARE_FORMATS = {"aac", "ac3", "eac3", "mp3"}
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
OGG_PAGE_BYTES = 65_307  # at most
LATE_START_SECONDS = 10.0  # a first packet later than this belongs to an excerpt of a longer stream
ZERO_BASED_FORMATS = {"flac", "ogg", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2"}


@dataclass(frozen=True)
class Media:
    """An open file that has audio within the limits."""

    label: str  # how messages name it
    container: InputContainer
    streams: tuple[AudioStream, ...]
    origin: float  # the timestamp, in seconds, at which a player's clock shows 0
    promised: float | None  # seconds of audio, where the header gives a length to be trusted
    expected: float  # seconds, be it only a guess
    latest: float  # seconds after which no timestamp can be right
    unclosed: bool  # it does not end as its format should
    steady: bool  # its timestamps never start again, so they can be used to skip ahead

    @property
    def timed(self) -> bool:
        """Whether the file stores timestamps. In a bare stream of frames FFmpeg counts those it finds."""
        return self.container.format.name not in BARE_FORMATS


@contextmanager
def open_media(path: str) -> Iterator[Media]:
    """Open a file, a named pipe or, for "-", standard input. The content decides the format, not the name."""
    label = "standard input" if path == STDIN else path
    with ExitStack() as stack:
        file = _open_file(path, label, stack)
        if not (size := os.fstat(file.fileno()).st_size):
            raise InputError(f"{label}: the file is empty")
        file.seek(max(size - OGG_PAGE_BYTES, 0))
        tail = file.read()
        file.seek(0)
        head = file.read(1 << 17)
        wav_seconds, unfinished = _wav_length(file, head, size)
        try:
            container = stack.enter_context(_open_container(file, ignore_length=str(int(unfinished))))
            if container.format.name == "aac":  # its parser would hide the bytes that damage made it skip
                container = stack.enter_context(_open_container(file, fflags="+noparse+nofillin"))
        except av.FFmpegError:
            if head[4:8] == b"ftyp":
                raise InputError(f"{label}: its index is missing or damaged; it may be cut off") from None
            raise InputError(f"{label}: not audio or video, or too damaged to open") from None
        streams = tuple(s for s in container.streams.audio if s.codec_context and s.codec_context.channels)
        if not streams:
            problem = "its audio cannot be decoded" if container.streams.audio else "has no audio stream"
            raise InputError(f"{label}: {problem}")
        for picture in container.streams.video:
            picture.discard = Discard.all  # so that its bytes are not even read
        name, last_page = container.format.name, tail[tail.rfind(b"OggS\0") :]
        chained = name == "ogg" and last_page[14:18] != head[14:18]  # the streams' serial numbers
        promised = None if chained else wav_seconds or _promised(container, streams)
        for stream in streams:
            check_limits(label, sum(s.codec_context.channels for s in streams), stream.rate, promised or 0)
        whole = (container.duration or 0) / av.time_base
        yield Media(
            label,
            container,
            streams,
            _origin(container),
            promised,
            expected=promised or whole,
            latest=max(promised, whole) + 1 if promised else MAX_SECONDS,
            unclosed=_unclosed(name, head, last_page, size),
            steady=not chained and name not in BARE_FORMATS | {"mpeg", "mpegts"},
        )


def check_limits(label: str, channels: int, rate: int, seconds: float) -> None:
    """Refuse audio beyond the limits, whether it is real or a header's invention."""
    if channels > MAX_CHANNELS:
        raise InputError(f"{label}: {channels} channels; the limit is {MAX_CHANNELS}")
    if not RATES[0] <= rate <= RATES[-1]:
        raise InputError(f"{label}: a sample rate of {rate} Hz; it must be from {RATES[0]} to {RATES[-1]}")
    if seconds > MAX_SECONDS:
        raise InputError(
            f"{label}: a length of {seconds / 3600:.1f} hours; the limit is {MAX_SECONDS // 3600}"
        )


def _open_file(path: str, label: str, stack: ExitStack) -> IO[bytes]:
    """A file that can be sought in, which many containers need: a pipe is copied to a nameless one."""
    if path == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError(f"{label}: nothing is piped in")
        pipe: IO[bytes] = sys.stdin.buffer
    else:
        try:
            mode = Path(path).stat().st_mode
            if stat.S_ISDIR(mode):
                raise InputError(
                    f"{label}: is a folder, not a file; give one meeting's files, or use `diafuse batch`"
                )
            if not stat.S_ISREG(mode) and not stat.S_ISFIFO(mode):
                raise InputError(f"{label}: is a device, not a file")
            pipe = stack.enter_context(Path(path).open("rb", buffering=0))  # noqa: SIM115
        except OSError as error:
            hint = "; only local files are read" if ":/" in path[2:] else ""
            raise InputError(f"{label}: {error.strerror}{hint}") from None
        if stat.S_ISREG(mode):
            return pipe
    try:
        copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        with open(copy.fileno(), "wb", closefd=False) as writer:
            shutil.copyfileobj(pipe, writer)
    except OSError as error:
        raise scratch_error(error) from None
    return copy


def _open_container(file: IO[bytes], **options: str) -> InputContainer:
    """FFmpeg gets a descriptor, never a name, and may use no protocol that could open another."""
    file.seek(0)
    options |= {
        "fd": str(file.fileno()),
        "protocol_whitelist": "fd",
        "format_whitelist": ",".join(av.formats_available - REFERRING_FORMATS),
        "max_size": str(WAV_PACKET_BYTES),
    }
    return av.open("fd:", container_options=options, metadata_errors="replace")


def _wav_length(file: IO[bytes], head: bytes, size: int) -> tuple[float | None, bool]:
    """The seconds that a WAV header promises, and whether the samples run on past what it says.

    FFmpeg tells neither: it shortens the duration to fit the file, and stops where a stale header ends.
    """
    at, bytes_a_second = 12, 0
    if head[:4] not in (b"RIFF", b"RF64") or head[8:12] != b"WAVE":
        return None, False

    def number(start: int, width: int = 4) -> int:
        return int.from_bytes(head[start : start + width], "little")

    while at < len(head) and head[at : at + 4] != b"data":
        if head[at : at + 4] == b"fmt ":
            bytes_a_second = number(at + 16)
        at += 8 + number(at + 4) + number(at + 4) % 2
    if at >= len(head) or not bytes_a_second:
        return None, False
    length = number(28, 8) if head[:4] == b"RF64" else number(at + 4)
    if at + 8 + length > size:
        return (None, True) if length in UNSET_SIZES else (length / bytes_a_second, False)
    file.seek(at + 8 + length)
    after = file.read(9).removeprefix(b"\0")[:8]  # chunks are padded to an even length
    named = all(32 <= byte < 127 for byte in after[:4]) and int.from_bytes(after[4:], "little") < size
    return None, len(after) == 8 and not named and not after.startswith((b"ID3", b"TAG"))


def _unclosed(name: str, head: bytes, last_page: bytes, size: int) -> bool:
    """Signs of a cut in the formats whose length FFmpeg takes from what is left."""
    if name == "ogg":  # the last page is flagged, and a table gives its length
        table = last_page[27 : 27 + sum(last_page[26:27])]
        return last_page[5:6] < b"\4" or len(last_page) < 27 + len(table) + sum(table)
    if name == "asf" and (at := head.find(ASF_FILE_PROPERTIES)) >= 0:
        return int.from_bytes(head[at + 40 : at + 48], "little") > size
    return name == "mpegts" and all(size % packet for packet in (188, 192, 204))


def _promised(container: InputContainer, streams: tuple[AudioStream, ...]) -> float | None:
    """The audio's length, unless FFmpeg has only guessed it from the file's size or the picture's length."""
    name = container.format.name
    if name in BARE_FORMATS | {"asf", "wav"} and not (name == "mp3" and container.start_time):
        return None  # an MP3 that states its encoder's delay also states its length
    if lengths := [float(s.duration * s.time_base) for s in streams if s.duration and s.time_base]:
        return max(lengths)
    tags = [re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", s.metadata.get("DURATION", "")) for s in streams]
    if ends := [3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) for tag in tags if tag]:  # Matroska
        return max(ends) - _origin(container)
    alone = len(streams) == len(container.streams)
    return container.duration / av.time_base - _origin(container) if container.duration and alone else None


def _origin(container: InputContainer) -> float:
    """Players start the clock at the first packet, unless the format counts from 0."""
    first = (container.start_time or 0) / av.time_base
    return 0.0 if container.format.name in ZERO_BASED_FORMATS and first < LATE_START_SECONDS else first
