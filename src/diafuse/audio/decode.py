"""Decoding a file or an array into tracks on the player's clock."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from operator import call
from pathlib import Path
from typing import TypeVar

from diafuse.audio.container import MAX_CHANNELS, MAX_SECONDS, Media, check_limits, open_media
from diafuse.audio.packets import Chunk, Damage, batches, decode_batch, stands_alone
from diafuse.audio.resample import Job, Resampler, Samples
from diafuse.audio.splice import Piece, splice
from diafuse.audio.timestamps import Stamp, place
from diafuse.audio.track import Scratch, Track
from diafuse.errors import InputError
from diafuse.units import RATE, to_samples

T = TypeVar("T")
R = TypeVar("R")

MEDIA_SUFFIXES = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .bwf .caf .flac .flv .m2ts .m4a .m4b .m4v .mka "  # noqa: SIM905
    ".mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .rf64 .sph .w64 .wav .wave .webm "
    ".wma .wmv .wv".split()
)
GAP_SECONDS = 0.05  # shorter gaps between timestamps are kept, but not worth a warning
SHORT_SECONDS = 0.5  # a file that ends this much before its header says has been cut off


@dataclass(frozen=True)
class Decoded:
    """One input. Its tracks are of one length, and start at the time that was asked for."""

    label: str
    tracks: tuple[Track, ...]
    duration: float  # seconds, of the whole input
    notes: tuple[str, ...] = ()

    @property
    def samples(self) -> int:
        return self.tracks[0].samples


def is_media(path: str | os.PathLike[str]) -> bool:
    """Whether a file is named as audio or video, however broken it is, or holds audio under another name."""
    if not Path(path).is_file():
        return False
    if Path(path).suffix.lower() in MEDIA_SUFFIXES:
        return True
    try:
        with open_media(str(Path(path).absolute())):
            return True
    except InputError:
        return False


def decode_array(
    audio: Samples, rate: int, start: float, end: float, scratch: Scratch, threads: int
) -> Decoded:
    """Take (samples,), (channels, samples) or its transpose, as integers or floats."""
    label = "the array"
    if audio.dtype.kind not in "iuf" or (audio.dtype.kind != "f" and audio.itemsize > 4):
        raise InputError(f"{label}: samples of type {audio.dtype}; use int16, int32 or float")
    if audio.ndim not in (1, 2):
        raise InputError(f"{label}: the shape is {audio.shape}; it must be (channels, samples) or (samples,)")
    audio = audio[None] if audio.ndim == 1 else audio
    if not len(audio) or 0 < audio.shape[1] < min(len(audio), MAX_CHANNELS + 1):
        audio = audio.T
    if not len(audio):
        raise InputError(f"{label}: has no channels")
    check_limits(label, min(audio.shape) or len(audio), rate, max(audio.shape) / max(rate, 1))
    if rate != int(rate):
        raise InputError(f"{label}: a sample rate of {rate} Hz; it must be a whole number")
    resampler = Resampler(label, len(audio), int(rate), scratch)
    wanted = audio[:, round(start * rate) : round(min(end, MAX_SECONDS) * rate)]
    with _workers(threads) as pool:
        deque(_lazy_map(call, [*resampler.push(wanted), *resampler.flush()], pool, threads), 0)
    return Decoded(label, tuple(resampler.tracks), audio.shape[1] / rate)


def decode_file(
    media: Media, start: float, end: float, scratch: Scratch, threads: int, progress: Callable[[float], None]
) -> Decoded:
    """Decode every audio stream between two times. `progress` may raise, to stop the work."""
    streams = {stream.index: _Stream(media, scratch) for stream in media.streams}
    finished = True

    def jobs(pool: Executor | None) -> Iterator[Job]:
        nonlocal finished
        decoders = pool if all(map(stands_alone, media.streams)) else None
        for stream, found in _lazy_map(
            partial(decode_batch, media), batches(media, start), decoders, threads
        ):
            for item in found:
                yield from streams[stream.index].take(item)
            reached = streams[stream.index].seconds
            progress(min(reached / max(min(end, media.promised or math.inf) - start, 1), 1))
            if all(each.seconds > end - start + 2 * BEYOND_SECONDS for each in streams.values()):
                finished = False
                break
        for each in streams.values():
            yield from each.flush()

    with _workers(threads) as pool:
        deque(_lazy_map(call, jobs(pool), pool, threads), 0)

    tracks, notes = [], []
    for header in media.streams:
        pieces, warnings = streams[header.index].pieces(header.codec_context.channels)
        tracks += pieces
        notes += warnings
    length = max(piece.stop for pieces in tracks for piece in pieces)
    check_limits(media.label, len(tracks), RATE, length / RATE)
    duration = length / RATE if finished and length else media.promised or length / RATE
    if not length and not start:
        if notes or duration > SHORT_SECONDS:
            raise InputError(f"{media.label}: none of its audio can be decoded")
        duration = 0.0
    if media.promised and duration < media.promised - SHORT_SECONDS:
        notes.append(
            f"{media.label}: the audio ends at {duration:.1f} s of {media.promised:.1f}; it may be cut off"
        )
    first, last = min(to_samples(start), length), to_samples(min(end, length / RATE))
    spliced = tuple(splice(pieces, first, last, threads) for pieces in tracks)
    return Decoded(media.label, spliced, duration, tuple(dict.fromkeys(notes)))


BEYOND_SECONDS = 1.5


@dataclass
class _Run:
    """Audio whose timestamps agree with its count of samples."""

    resampler: Resampler
    first: int  # in the resampler's samples
    time: float | None
    after_damage: bool
    count: int = 0

    @property
    def seconds(self) -> float:
        return self.count / self.resampler.rate


@dataclass
class _Stream:
    """One stream, stored without its gaps; `pieces` puts them back once every timestamp has been seen."""

    media: Media
    scratch: Scratch
    runs: list[_Run] = field(default_factory=list)
    seconds: float = 0.0
    damaged: bool = False
    kind: tuple[object, ...] = ()

    def take(self, item: Chunk | Damage) -> Iterator[Job]:
        if isinstance(item, Damage):
            self.damaged = True
            return
        channels, count = item.samples.shape
        self.seconds += count / item.rate
        check_limits(self.media.label, channels, item.rate, self.seconds)
        time = None if item.time is None else item.time - self.media.origin
        if (kind := (channels, item.rate, item.samples.dtype)) != self.kind:
            yield from self.flush()
            resampler = Resampler(self.media.label, channels, item.rate, self.scratch)
            self.runs.append(_Run(resampler, 0, time, self.damaged))
        else:
            run = self.runs[-1]
            jumps = time is not None and (
                run.time is None or abs(time - run.time - run.seconds) > item.tolerance
            )
            if jumps or self.damaged:
                self.runs.append(_Run(run.resampler, run.resampler.received, time, self.damaged))
        self.kind, self.damaged = kind, False
        self.runs[-1].count += count
        yield from self.runs[-1].resampler.push(item.samples)

    def flush(self) -> Iterator[Job]:
        if self.runs:
            yield from self.runs[-1].resampler.flush()

    def pieces(self, channels: int) -> tuple[list[list[Piece]], list[str]]:
        """Each channel's pieces, and warnings of what is missing."""
        channels = max([channels, *(len(run.resampler.tracks) for run in self.runs if run.seconds > 1)])
        if not self.runs:
            nothing = (
                [f"{self.media.label}: one of its audio streams cannot be decoded"] if self.damaged else []
            )
            return [[Piece(Track(self.scratch), 0, 0)] for _ in range(channels)], nothing
        starts = place([Stamp(run.time, run.seconds) for run in self.runs], MAX_SECONDS)
        spans: list[tuple[Resampler, int, int, int]] = []  # with the start, the stop and the shift
        missing, end = [], None
        for run, start in zip(self.runs, starts, strict=True):
            if run.after_damage or (end is not None and start - end > GAP_SECONDS):
                missing.append((end or 0.0, start - (end or 0.0)))
            end = start + run.seconds
            shift = to_samples(start - run.first / run.resampler.rate)
            first, last = (
                round(n * RATE / run.resampler.rate) + shift for n in (run.first, run.first + run.count)
            )
            if spans and (spans[-1][0], spans[-1][3]) == (run.resampler, shift):
                first = spans.pop()[1]
            spans.append((run.resampler, first, last, shift))
        if self.damaged:
            missing.append((end or 0.0, 0.0))
        pieces = [
            [Piece(r.tracks[channel % len(r.tracks)], a, b, a - shift) for r, a, b, shift in spans]
            for channel in range(channels)
        ]
        return pieces, [_describe(self.media.label, missing)] if missing else []


def _describe(label: str, missing: list[tuple[float, float]]) -> str:
    places = ", ".join(list(dict.fromkeys(f"{time:.1f} s" for time, _ in missing))[:3])
    more = f" and elsewhere, {len(missing)} places in all" if len(missing) > 3 else ""
    silence = sum(max(length, 0) for _, length in missing)
    return f"{label}: audio is damaged or missing at {places}{more}; {silence:.2f} s is taken as silence"


@contextmanager
def _workers(threads: int) -> Iterator[Executor | None]:
    """A pool, or None where the calling thread is the only one allowed."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool if threads > 1 else None
    finally:
        pool.shutdown(cancel_futures=True)


def _lazy_map(work: Callable[[T], R], items: Iterable[T], pool: Executor | None, ahead: int) -> Iterator[R]:
    """`map` on a pool, in order, taking only a few items more than have been asked for."""
    if pool is None:
        yield from map(work, items)
        return
    running: deque[Future[R]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) > ahead + 1:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
