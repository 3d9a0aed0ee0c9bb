"""A meeting's microphones on one clock, however they were brought."""

import math
import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from diafuse.audio import hum
from diafuse.audio.align import align, fullest, pieces
from diafuse.audio.channels import copies, dead, gain
from diafuse.audio.container import STDIN, check_limits, open_media
from diafuse.audio.decode import Decoded, decode_array, decode_file
from diafuse.audio.drift import Clock
from diafuse.audio.resample import Samples
from diafuse.audio.splice import Piece, splice
from diafuse.audio.track import Scratch, Track
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.options import Progress, no_progress
from diafuse.parallel import usable_cores
from diafuse.result import Channel, Source
from diafuse.units import RATE, Floats, to_samples

Inputs: TypeAlias = AnyPath | Sequence[AnyPath] | Samples


@dataclass(frozen=True)
class Recording:
    """The channels worth using, at 16 kHz, without DC or hum, each brought to one level by a fixed gain."""

    name: str
    start: float  # seconds on the result's clock at sample 0
    sources: tuple[Source, ...]
    channels: tuple[Channel, ...]  # those not dropped are the rows of `read`, in order
    notes: tuple[str, ...]
    _rows: tuple[tuple[Track, float, float], ...] = field(repr=False)  # each with its DC offset and gain

    @property
    def samples(self) -> int:
        return self._rows[0][0].samples

    @property
    def channel_count(self) -> int:
        return len(self._rows)

    def read(self, start: int, stop: int) -> Floats:
        """Samples as float32, from any thread: -> (channel_count, stop - start).

        They are zero outside the recording, and where a recorder was off.
        """
        audio = np.empty((len(self._rows), stop - start), np.float32)
        for (track, dc, scale), row in zip(self._rows, audio, strict=True):
            hum.read_centred(track, int(start), int(stop), dc, scale, row)
        return audio

    def close(self) -> None:
        self._rows[0][0].scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_recording(
    inputs: Inputs,
    *,
    sample_rate: int | None = None,
    channels: Sequence[int] | None = None,
    start: float | None = None,
    end: float | None = None,
    offsets: Sequence[float] | None = None,
    clock: AnyPath | None = None,
    join: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Recording:
    """Decode, align and check one meeting's audio.

    Args:
        inputs: A path ("-" is standard input), several paths, or a (channels, samples) array.
        sample_rate: An array's, in Hz.
        channels: The channels to use, counted from 1 through all the inputs.
        start, end: The span to use, in seconds on the result's clock.
        offsets: The time at which each file starts, in seconds, in place of automatic alignment.
        clock: The input whose clock the result follows; by default the earliest.
        join: The files are one recorder's consecutive parts, in order.
    """
    threads = threads or usable_cores()
    start, end = start or 0.0, math.inf if end is None else end
    if not 0 <= start < end:
        raise InputError(f"--start {start:g} and --end {end:g} leave nothing: they must rise from 0 or later")
    paths = _paths(inputs, sample_rate)
    _check_placement(paths, offsets, clock, join)
    followed = None if clock is None else _find(clock, paths)
    alone = len(paths) <= 1 and offsets is None
    span = (start, end) if alone else (0.0, math.inf)

    with ExitStack() as unless_opened:
        scratch = Scratch()
        unless_opened.callback(scratch.close)
        if paths:
            decoded = _decode_files(paths, span, channels, join, scratch, threads, progress)
        else:
            decoded = [decode_array(np.asarray(inputs), sample_rate or 0, *span, scratch, threads)]
        everything = ", ".join(each.label for each in decoded)
        notes = [note for each in decoded for note in each.notes]
        owners = [
            (s, i) for s, each in enumerate(decoded[:1] if join else decoded) for i in range(len(each.tracks))
        ]
        chosen = _choose(channels, len(owners), everything)

        if alone:
            maps, first, last = [Clock.shifted(0)], to_samples(start), to_samples(start) + decoded[0].samples
            tracks = {n: decoded[0].tracks[n] for n in chosen}
            length = decoded[0].duration
        else:
            if join:
                offsets = (np.cumsum([0] + [each.samples for each in decoded[:-1]]) / RATE).tolist()
            if offsets is None:
                found = [decoded[owners[n][0]].tracks[owners[n][1]] for n in range(len(owners))]
                maps, warnings = _align(decoded, owners, found, followed, threads, progress)
                notes += warnings
            else:
                zero = min(0, *offsets) if followed is None else offsets[followed]
                maps = [Clock.shifted(to_samples(zero - offset)) for offset in offsets]
            placed: dict[int, list[Piece]] = {}
            for n in chosen:
                source, index = owners[n]
                parts = range(len(decoded)) if join else [source]
                placed[n] = [piece for s in parts for piece in pieces(decoded[s].tracks[index], maps[s])]
            earliest = min(round(each.inverse(0)) for each in maps)
            latest = max(round(m.inverse(each.samples)) for m, each in zip(maps, decoded, strict=True))
            length = latest / RATE
            check_limits(everything, len(owners), RATE, (latest - earliest) / RATE)
            if earliest < -RATE and not start and followed is not None:
                notes.append(
                    f"the {-earliest / RATE:.1f} s before {decoded[followed].label} starts are left out"
                )
            first = max(earliest, to_samples(start))
            last = max(to_samples(min(end, length)), first)
            tracks = {n: splice(placed[n], first, last, threads) for n in chosen}
        if start and first >= last:
            raise InputError(f"{everything}: ends at {length:.1f} s, before --start {start:g}")

        dropped = _drop(tracks)
        used = [track for n, track in tracks.items() if n not in dropped]
        recording = Recording(
            name=_name(paths, join),
            start=first / RATE,
            sources=tuple(map(_source, paths or [STDIN], decoded, maps)),
            channels=tuple(
                Channel(source, index, dropped.get(n) if n in tracks else "not chosen")
                for n, (source, index) in enumerate(owners)
            ),
            notes=tuple(notes),
            _rows=_clean(used, threads),
        )
        unless_opened.pop_all()
        return recording


def _paths(inputs: Inputs, sample_rate: int | None) -> list[str]:
    """The files, or none for an array."""
    if hasattr(inputs, "__array__"):
        if sample_rate is None:
            raise InputError("the array: give its sample_rate")
        return []
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("give a path, several paths, or one NumPy array of (channels, samples)")
    if sample_rate is not None:
        raise InputError(f"{given[0]}: sample_rate is only for arrays; a file states its own")
    paths = [os.fspath(path) for path in given]
    if paths.count(STDIN) > 1:
        raise InputError("standard input: can be read only once")
    return paths


def _check_placement(
    paths: list[str], offsets: Sequence[float] | None, clock: AnyPath | None, join: bool
) -> None:
    if join and (offsets is not None or clock is not None):
        raise InputError("--join puts the files end to end, so it cannot go with --offsets or --clock")
    if offsets is not None:
        if len(offsets) != max(len(paths), 1):
            raise InputError(
                f"--offsets needs a start time for each input: {max(len(paths), 1)}, not {len(offsets)}"
            )
        if not all(map(math.isfinite, offsets)):
            raise InputError("--offsets must be finite numbers of seconds")
        check_limits("--offsets", 1, RATE, max(map(abs, offsets)))


def _find(clock: AnyPath, paths: list[str]) -> int:
    real = [os.path.realpath(path) for path in paths]
    if os.path.realpath(clock) not in real:
        raise InputError(f"{clock}: --clock must name one of the input files")
    return real.index(os.path.realpath(clock))


def _choose(channels: Sequence[int] | None, count: int, label: str) -> list[int]:
    if channels is None:
        return list(range(count))
    if not len(channels) or not set(channels) <= set(range(1, count + 1)):
        raise InputError(
            f"{label}: the channels are 1 to {count}, so --channels {list(channels)} cannot be used"
        )
    return sorted({int(channel) - 1 for channel in channels})


def _decode_files(
    paths: list[str],
    span: tuple[float, float],
    channels: Sequence[int] | None,
    join: bool,
    scratch: Scratch,
    threads: int,
    progress: Progress,
) -> list[Decoded]:
    """Check every header, then decode the files side by side."""
    with ExitStack() as stack:
        files = [stack.enter_context(open_media(path)) for path in paths]
        label = ", ".join(media.label for media in files)
        counts = [sum(stream.codec_context.channels for stream in media.streams) for media in files]
        if join and len(set(counts)) > 1:
            raise InputError(f"{label}: --join needs as many channels in each part, but they have {counts}")
        check_limits(label, counts[0] if join else sum(counts), RATE, 0)
        _choose(channels, counts[0] if join else sum(counts), label)
        done, stopped = [0.0] * len(files), threading.Event()

        def decode(index: int) -> Decoded:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise CancelledError
                done[index] = share
                progress("decoding", sum(done) / len(done))

            decoded = decode_file(files[index], *span, scratch, max(threads // len(files), 1), advance)
            advance(1.0)
            return decoded

        with ThreadPoolExecutor(threads) as pool:
            try:
                futures = [pool.submit(decode, index) for index in range(len(files))]
                for future in as_completed(futures):
                    future.result()
            finally:
                stopped.set()
        return [future.result() for future in futures]


def _align(
    decoded: list[Decoded],
    owners: list[tuple[int, int]],
    tracks: list[Track],
    followed: int | None,
    threads: int,
    progress: Progress,
) -> tuple[list[Clock], list[str]]:
    guides = [
        fullest([t for t, why in zip(each.tracks, dead(each.tracks), strict=True) if not why])
        for each in decoded
    ]
    labels = [each.label for each in decoded]
    found = align(guides, labels, followed, threads, lambda share: progress("aligning", share))
    progress("aligning", 1.0)
    return found


def _drop(tracks: dict[int, Track]) -> dict[int, str]:
    """Why not to use some of the channels. One is always kept."""
    dropped = {n: why for n, why in zip(tracks, dead(list(tracks.values())), strict=True) if why}
    live = [n for n in tracks if n not in dropped]
    if not live:
        del dropped[max(tracks, key=lambda n: tracks[n].power.max(initial=0))]
    for copy, twin in copies([tracks[n] for n in live]).items():
        if twin is None:
            dropped[live[copy]] = "mix of other channels"
        else:
            dropped[live[copy]] = f"{'inverted ' if twin[1] else ''}copy of channel {live[twin[0]] + 1}"
    return dropped


def _clean(tracks: list[Track], threads: int) -> tuple[tuple[Track, float, float], ...]:
    """Each track with its DC offset and gain. Hum is notched out of all or none, so that they stay alike."""
    offsets, lines = [], set()
    for track in tracks:
        excerpts = hum.excerpts(track)
        offsets.append(hum.offset(track, excerpts))
        lines |= hum.lines(track, excerpts)
    if lines:
        tracks = [
            hum.notched(track, dc, sorted(lines), threads) for track, dc in zip(tracks, offsets, strict=True)
        ]
        offsets = [0.0] * len(tracks)
    return tuple((track, dc, gain(track)) for track, dc in zip(tracks, offsets, strict=True))


def _source(path: str, decoded: Decoded, clock: Clock) -> Source:
    parts = pieces(decoded.tracks[0], clock)
    lengths = [piece.stop - piece.start + 1e-9 for piece in parts]
    drift = np.average([piece.rate - 1 for piece in parts], weights=lengths)
    offset = round(clock.inverse(0) / RATE, 6) + 0.0
    return Source(
        None if path == STDIN else path, offset, decoded.duration, round(float(drift) * 1e6, 3) + 0.0
    )


def _name(paths: list[str], join: bool) -> str:
    """One file's stem, or the folder that several share."""
    files = [Path(path) for path in paths if path != STDIN]
    if len(files) > 1 and not join and len(folders := {file.absolute().parent for file in files}) == 1:
        return folders.pop().resolve().name or "meeting"
    return files[0].stem if files else "meeting"
