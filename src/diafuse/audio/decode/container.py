"""Opening one file with FFmpeg, and nothing else: no URL, no playlist's entries."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard

from diafuse.audio.decode.files import Encoded, File, View, open_file
from diafuse.audio.decode.parts import Part, is_placeholder, parts
from diafuse.audio.decode.telephony import UNSTATED, headerless
from diafuse.errors import InputError

MAX_CHANNELS = 64
MAX_SECONDS = 24 * 3600
RATES = range(4_000, 768_001)  # Hz
REFERRING_FORMATS = {"concat", "dash", "hls", "imf", "lavfi", "mlv", "rtp", "rtsp", "sap", "sdp", "vobsub"}
READ_BYTES = 1 << 17  # at a time; each read calls back into Python
RECOGNISED = 50  # FFmpeg scores a format higher only if it finds a signature or a long run of frames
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
    timed: bool  # it stores timestamps; in a bare stream of frames FFmpeg counts those that it finds
    file: File
    sequels: tuple[Part, ...] = ()  # further files that were put after this one

    @property
    def channels(self) -> int:
        return sum(stream.codec_context.channels for stream in self.streams)


@contextmanager
def open_media(given: File | Encoded) -> Iterator[Media]:
    """Read a file's header. The content decides the format; the name counts only where there is no header."""
    with ExitStack() as stack:
        file = given if isinstance(given, File) else stack.enter_context(open_file(given))
        first, *sequels = parts(file)
        if (raw := headerless(file)) and not _recognised(file, first):
            first = raw
        media = stack.enter_context(open_part(file, first))
        if sequels:
            known = media.expected + sum(part.seconds or 0 for part in sequels)
            check_limits(file.label, 1, RATES[0], known)
            expected = media.expected * file.size / sum(map(len, first.extents))
            media = replace(media, promised=None, expected=expected, steady=False, sequels=tuple(sequels))
        yield media


@contextmanager
def open_part(file: File, part: Part) -> Iterator[Media]:
    """Open one of the `parts` of a file."""
    label, view = file.label, View(file, part.extents)
    head = view.read(READ_BYTES)
    view.seek(max(view.size - OGG_PAGE_BYTES, 0))
    tail = view.read(OGG_PAGE_BYTES)
    with ExitStack() as stack:
        try:
            container = stack.enter_context(_open_container(file, part))
            if container.format.name == "aac":  # its parser would hide the bytes that damage made it skip
                unparsed = replace(part, options={"fflags": "+noparse+nofillin"})
                container = stack.enter_context(_open_container(file, unparsed))
        except av.FFmpegError:
            raise InputError(f"{label}: {_why_not_opened(file, head)}") from None
        streams = tuple(s for s in container.streams.audio if s.codec_context and s.codec_context.channels)
        if not streams:
            problem = "its audio cannot be decoded" if container.streams.audio else "has no audio stream"
            raise InputError(f"{label}: {problem}")
        for picture in container.streams.video:
            picture.discard = Discard.all  # so that its bytes are not even read
        name, last_page = container.format.name, tail[tail.rfind(b"OggS\0") :]
        chained = name == "ogg" and last_page[14:18] != head[14:18]  # the streams' serial numbers
        promised = None if chained else part.promised if part.format else _promised(container, streams)
        whole = part.seconds or (container.duration or 0) / av.time_base
        channels = sum(stream.codec_context.channels for stream in streams)
        for stream in streams:
            check_limits(
                label, channels, stream.codec_context.sample_rate, promised or (whole if part.format else 0)
            )
        yield Media(
            label,
            container,
            streams,
            _origin(container),
            promised,
            expected=promised or whole,
            latest=max(promised, whole) + 1 if promised else MAX_SECONDS,
            unclosed=_unclosed(name, head, last_page, view.size),
            steady=not chained and name not in BARE_FORMATS | {"mpeg", "mpegts"},
            timed=name not in BARE_FORMATS,
            file=file,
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


def _open_container(file: File, part: Part) -> InputContainer:
    """FFmpeg gets a file object, never a name, and may use no protocol that could open another."""
    options = part.options | {
        "protocol_whitelist": "none",
        "format_whitelist": ",".join(av.formats_available - REFERRING_FORMATS),
    }
    view = View(file, part.extents)
    return av.open(view, "r", part.format, container_options=options, buffer_size=READ_BYTES)


def _recognised(file: File, part: Part) -> bool:
    with suppress(av.FFmpegError), _open_container(file, part) as container:
        return bool(part.format) or container.probe_score > RECOGNISED
    return False


def _why_not_opened(file: File, head: bytes) -> str:
    if head[4:8] == b"ftyp":
        return "its index is missing or damaged; it may be cut off"
    if PurePath(file.name).suffix.lower() in UNSTATED:
        return "has no header, so its name must say what it holds: end it in .ulaw, .alaw, .sln or .sln16"
    return "not audio or video, or too damaged to open"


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
        codec = streams[0].codec_context
        unset = codec.name.startswith("pcm") and is_placeholder(
            round(max(lengths) * (codec.bit_rate or 0) / 8)
        )
        return None if unset else max(lengths)
    tags = [re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", s.metadata.get("DURATION", "")) for s in streams]
    if ends := [3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) for tag in tags if tag]:  # Matroska
        return max(ends) - _origin(container)
    alone = len(streams) == len(container.streams)
    return container.duration / av.time_base - _origin(container) if container.duration and alone else None


def _origin(container: InputContainer) -> float:
    """Players start the clock at the first packet, unless the format counts from 0."""
    first = (container.start_time or 0) / av.time_base
    return 0.0 if container.format.name in ZERO_BASED_FORMATS and first < LATE_START_SECONDS else first
