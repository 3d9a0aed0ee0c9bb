"""Decoding a file or an array into tracks on the player's clock."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from pathlib import Path

from av.audio.stream import AudioStream

from diafuse.audio.decode.container import (
    MAX_CHANNELS,
    MAX_SECONDS,
    Media,
    check_limits,
    open_media,
    open_part,
)
from diafuse.audio.decode.files import File
from diafuse.audio.decode.packets import Batch, Damage, Found, batches, decode_batch, stands_alone
from diafuse.audio.decode.resample import Job, Resampler, Samples
from diafuse.audio.decode.telephony import HEADERLESS
from diafuse.audio.decode.timeline import Timeline
from diafuse.audio.splice import splice
from diafuse.audio.track import Scratch, Track
from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.runtime import parallel_map, run_jobs

MEDIA_SUFFIXES = frozenset(HEADERLESS).union(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf .flac .flv .m2ts .m4a .m4b "  # noqa: SIM905
    ".m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .rf64 .sph .spx .w64 .wav "
    ".wav49 .wave .webm .wma .wmv .wv".split()
)
HEADER_BYTES = 1 << 16  # a larger file that gives no samples is broken, not empty
SHORT_SECONDS = 0.25  # a file that ends this much before its header says has been cut off


@dataclass(frozen=True)
class Array:
    """Samples that the caller holds in memory."""

    label: str
    samples: Samples  # (channels, samples)
    rate: int

    @staticmethod
    def of(label: str, audio: Samples, rate: int) -> Array:
        """Take (samples,), (channels, samples) or its transpose, as integers or floats."""
        if audio.dtype.kind not in "iuf" or (audio.dtype.kind != "f" and audio.itemsize > 4):
            raise InputError(f"{label}: samples of type {audio.dtype}; use int16, int32 or float")
        if audio.ndim not in (1, 2):
            raise InputError(
                f"{label}: the shape is {audio.shape}; it must be (channels, samples) or (samples,)"
            )
        audio = audio[None] if audio.ndim == 1 else audio
        if not len(audio) or 0 < audio.shape[1] < min(len(audio), MAX_CHANNELS + 1):
            audio = audio.T
        if not len(audio):
            raise InputError(f"{label}: has no channels")
        check_limits(label, min(audio.shape) or len(audio), rate, max(audio.shape) / max(rate, 1))
        if rate != int(rate):
            raise InputError(f"{label}: a sample rate of {rate} Hz; it must be a whole number")
        return Array(label, audio, int(rate))

    @property
    def channels(self) -> int:
        return len(self.samples)


@dataclass(frozen=True)
class Decoded:
    """One input. Its tracks are of one length, and start at the time that was asked for."""

    label: str
    tracks: tuple[Track, ...]
    duration: float  # seconds, of the whole input
    rate: int  # Hz, the input's own
    bits: int  # that hold its own samples: 16, 24, or 32 as floats
    notes: tuple[str, ...] = ()

    @property
    def samples(self) -> int:
        return self.tracks[0].samples


def is_media(path: AnyPath) -> bool:
    """Whether a file is named as audio or video, however broken it is, or holds audio under another name."""
    if not Path(path).is_file():
        return False
    if Path(path).suffix.lower() in MEDIA_SUFFIXES:
        return True
    try:
        with open_media(Path(path)):
            return True
    except InputError:
        return False


def decode(given: File | Array, start: float, end: float, scratch: Scratch, threads: int) -> Decoded:
    """One input between two times. It can be decoded again for as long as it is open."""
    if isinstance(given, Array):
        return decode_array(given, start, end, scratch, threads)
    with open_media(given) as media:
        return decode_file(media, start, end, scratch, threads, lambda done: None)


def decode_array(array: Array, start: float, end: float, scratch: Scratch, threads: int) -> Decoded:
    """Resample an array between two times."""
    label, audio, rate = array.label, array.samples, array.rate
    resampler = Resampler(label, len(audio), rate, scratch)
    wanted = audio[:, round(start * rate) : round(min(end, MAX_SECONDS) * rate)]
    deque(parallel_map(call, [*resampler.push(wanted), *resampler.flush()], threads), 0)
    bits = 16 if audio.itemsize <= 2 else 32
    return Decoded(label, tuple(resampler.tracks), audio.shape[1] / rate, rate, bits)


def decode_file(
    media: Media, start: float, end: float, scratch: Scratch, threads: int, progress: Callable[[float], None]
) -> Decoded:
    """Decode every audio stream between two times."""
    streams = {stream.index: Timeline(media, start, scratch) for stream in media.streams}
    finished = True

    def jobs() -> Generator[Job]:
        nonlocal finished
        expected = max(min(end, media.expected) - start, 1)
        for step in _found(media, start, 2 * threads):
            scratch.check_open()
            if callable(step):
                yield step
                continue
            stream, found = step
            for item in found:
                yield from streams[stream.index].take(item)
            progress(min(streams[stream.index].seconds / expected, 1))
            if all(timeline.reached > end + 1 for timeline in streams.values()):
                finished = False
                break
        for timeline in streams.values():
            yield from timeline.flush()

    run_jobs(jobs(), threads)

    tracks, notes = [], []
    for header in media.streams:
        pieces, warnings = streams[header.index].pieces(header.codec_context.channels)
        tracks += pieces
        notes += warnings
    length = max(piece.stop for pieces in tracks for piece in pieces)
    seconds = length / scratch.rate
    check_limits(media.label, len(tracks), RATE, seconds)
    duration = seconds if finished and length else max(media.expected, seconds)
    broken = media.unclosed or any(timeline.ends_in_damage for timeline in streams.values())
    has_room = duration > SHORT_SECONDS or (media.container.size or 0) > HEADER_BYTES
    if not length and not start and (broken or has_room):
        raise InputError(f"{media.label}: none of its audio can be decoded")
    if media.promised and duration < media.promised - SHORT_SECONDS:
        notes.append(
            f"{media.label}: cut off or damaged: the audio ends at {duration:.1f} s of {media.promised:.1f}"
        )
    elif finished and (media.unclosed or (broken and not media.promised)):
        notes.append(f"{media.label}: cut off or damaged: the audio ends at {duration:.1f} s")
    first, last = (round(min(time, seconds) * scratch.rate) for time in (start, end))
    spliced = tuple(splice(pieces, first, last, threads) for pieces in tracks)
    rate = max(timeline.rate for timeline in streams.values()) or RATE
    bits = max(map(_bits, media.streams))
    return Decoded(media.label, spliced, duration, rate, bits, tuple(dict.fromkeys(notes)))


def _bits(stream: AudioStream) -> int:
    """The depth that holds a stream's samples. A lossy codec has none of its own, and gets 16 bits."""
    codec = stream.codec_context
    if not codec.codec.lossless or not codec.format or codec.format.bits <= 16:
        return 16
    return 24 if codec.format.name.startswith("s32") and "32" not in codec.name else 32


def _found(media: Media, start: float, ahead: int) -> Iterator[Job | Found]:
    """What each batch holds, in order. Between come jobs that decode up to `ahead` batches early."""
    yield from _found_in_part(media, start, ahead)
    for part in media.sequels:
        try:
            with open_part(media.file, part) as sequel:
                if [each.index for each in sequel.streams] != [each.index for each in media.streams]:
                    raise InputError(f"{media.label}: holds files with different streams")
                yield from _found_in_part(replace(sequel, timed=False), 0, ahead)
        except InputError:
            yield media.streams[0], [Damage(sum(map(len, part.extents)))]


def _found_in_part(media: Media, start: float, ahead: int) -> Iterator[Job | Found]:
    running: deque[Future[Found]] = deque()

    def settle(future: Future[Found], batch: Batch) -> None:
        try:
            future.set_result(decode_batch(media, batch))
        except BaseException as error:  # or whoever waits for it would wait for ever
            future.set_exception(error)

    for batch in batches(media, start):
        if not stands_alone(batch.stream):
            yield decode_batch(media, batch)
            continue
        running.append(Future())
        yield partial(settle, running[-1], batch)
        while running and (running[0].done() or len(running) > ahead):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
