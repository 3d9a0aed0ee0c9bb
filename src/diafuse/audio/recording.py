"""A meeting's microphones on one clock, however they were brought."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Self

import numpy as np

from diafuse.audio import hum
from diafuse.audio.align import align, guide
from diafuse.audio.align.clock import Clock
from diafuse.audio.channels import gain, unwanted
from diafuse.audio.decode import Decoded
from diafuse.audio.decode.container import check_limits
from diafuse.audio.decode.files import File
from diafuse.audio.inputs import (
    Input,
    Inputs,
    check_placement,
    choose,
    decode_inputs,
    find_clock,
    listed,
    name_of,
    open_inputs,
)
from diafuse.audio.splice import splice
from diafuse.audio.track import Scratch, Track
from diafuse.dsp.units import RATE, Floats, to_samples
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result import Channel, Source
from diafuse.runtime import QUIET, Runtime


@dataclass(frozen=True)
class Recording:
    """The channels worth using, at 16 kHz, without DC or hum, each brought to one level by a fixed gain."""

    name: str
    start: float  # seconds on the result's clock at sample 0
    sources: tuple[Source, ...]
    channels: tuple[Channel, ...]  # those not dropped are the rows of `read`, in order
    notes: tuple[str, ...]
    _rows: tuple[tuple[Track, float, float], ...] = field(repr=False)  # each with its DC offset and gain
    inputs: tuple[Input, ...] = field(repr=False)  # still open, so that they can be decoded again
    clocks: tuple[Clock, ...] = field(repr=False)  # for each input, from the result's samples to its own
    decoded: tuple[Decoded, ...] = field(repr=False)  # each input with its own level, DC offset and hum
    span: tuple[float, float] = field(repr=False)  # the seconds of each input that were decoded
    _resources: ExitStack = field(repr=False)

    @property
    def samples(self) -> int:
        return self._rows[0][0].samples

    @property
    def channel_count(self) -> int:
        return len(self._rows)

    @property
    def gains(self) -> Floats:
        """The factor by which each row of `read` is louder than its source: (channel_count,)."""
        return np.array([scale for _, _, scale in self._rows])

    def read(self, start: int, stop: int) -> Floats:
        """Samples as float32, from any thread: -> (channel_count, stop - start).

        They are zero outside the recording, and where a recorder was off.
        """
        audio = np.empty((len(self._rows), stop - start), np.float32)
        for (track, dc, scale), row in zip(self._rows, audio, strict=True):
            hum.read_centred(track, int(start), int(stop), dc, scale, row)
        return audio

    def close(self) -> None:
        self._resources.close()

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
    runtime: Runtime = QUIET,
) -> Recording:
    """Decode, align and check one meeting's audio. `diafuse.diarize` describes the arguments."""
    threads = runtime.cores
    start, end = start or 0.0, math.inf if end is None else end
    check_limits("--start", 1, RATE, start)
    if not 0 <= start < end:
        raise InputError(f"--start {start:g} and --end {end:g} leave nothing: they must rise from 0 or later")
    given = listed(inputs, sample_rate)
    check_placement(len(given), offsets, clock, join)
    followed = None if clock is None else find_clock(clock, given)
    alone = len(given) == 1 and offsets is None  # then only the span need be decoded
    span = (start, end) if alone else (0.0, math.inf)

    with ExitStack() as unless_opened:
        scratch = Scratch()
        unless_opened.callback(scratch.close)
        opened = open_inputs(given, sample_rate, unless_opened)
        decoded = decode_inputs(opened, span, channels, join, scratch, runtime)
        label = ", ".join(each.label for each in decoded)
        recorders = decoded[:1] if join else decoded
        owners = [
            (source, index) for source, each in enumerate(recorders) for index in range(len(each.tracks))
        ]
        check_limits(label, len(owners), RATE, 0)
        chosen = choose(channels, len(owners), label)
        notes = [note for each in decoded for note in each.notes]

        if alone:
            clocks, first = [Clock.shifted(0)], to_samples(start)
            tracks = {n: decoded[0].tracks[n] for n in chosen}
        else:
            clocks, warnings = _clocks(decoded, offsets, followed, join, runtime)
            notes += warnings
            first, last = _extent(decoded, clocks, start, end, label)
            tracks = {}
            for n in chosen:
                source, index = owners[n]
                parts = range(len(decoded)) if join else [source]
                pieces = [piece for s in parts for piece in clocks[s].pieces(decoded[s].tracks[index])]
                tracks[n] = splice(pieces, first, last, threads)
        if start and not tracks[chosen[0]].samples:
            raise InputError(f"{label}: there is no audio from --start {start:g} on")

        dropped = unwanted(tracks) | {n: "not chosen" for n in range(len(owners)) if n not in tracks}
        used = hum.cleaned([track for n, track in tracks.items() if n not in dropped], threads)
        return Recording(
            name=name_of(opened, join),
            start=first / RATE,
            sources=tuple(map(_source, opened, decoded, clocks, strict=True)),
            channels=tuple(Channel(*owner, dropped.get(n)) for n, owner in enumerate(owners)),
            notes=tuple(notes),
            _rows=tuple((track, dc, gain(track)) for track, dc in used),
            inputs=tuple(opened),
            clocks=tuple(clocks),
            decoded=tuple(decoded),
            span=span,
            _resources=unless_opened.pop_all(),
        )


def _clocks(
    decoded: list[Decoded],
    offsets: Sequence[float] | None,
    followed: int | None,
    join: bool,
    runtime: Runtime,
) -> tuple[list[Clock], list[str]]:
    """Each input's map from the result's samples to its own, and warnings."""
    notes: list[str] = []
    if join:
        clocks = [Clock.shifted(-at) for at in accumulate((each.samples for each in decoded[:-1]), initial=0)]
    elif offsets is not None:
        zero = min(0, *offsets) if followed is None else offsets[followed]
        clocks = [Clock.shifted(to_samples(zero - offset)) for offset in offsets]
    else:
        guides, labels = [guide(each.tracks) for each in decoded], [each.label for each in decoded]
        clocks, notes = align(guides, labels, followed, runtime.cores, partial(runtime.progress, "aligning"))
    if followed is not None and (early := -min(clock.inverse(0) for clock in clocks) / RATE) > 1:
        notes.append(f"{decoded[followed].label}: the {early:.1f} s before its clock starts are left out")
    return clocks, notes


def _extent(
    decoded: list[Decoded], clocks: list[Clock], start: float, end: float, label: str
) -> tuple[int, int]:
    """The samples of the result's clock that some input covers, within the span asked for."""
    first = min(round(clock.inverse(0)) for clock in clocks)
    last = max(round(clock.inverse(each.samples)) for clock, each in zip(clocks, decoded, strict=True))
    check_limits(label, 1, RATE, (last - first) / RATE)
    first = max(first, to_samples(min(start, last / RATE)))
    return first, max(to_samples(min(end, last / RATE)), first)


def _source(given: Input, decoded: Decoded, clock: Clock) -> Source:
    pieces = clock.pieces(decoded.tracks[0])
    rate = np.average(
        [piece.rate for piece in pieces], weights=[piece.stop - piece.start + 1 for piece in pieces]
    )
    offset, drift = round(clock.inverse(0) / RATE, 7), round(float(rate - 1) * 1e6, 3)
    path = given.path if isinstance(given, File) else None
    return Source(path, offset + 0.0, decoded.duration, drift + 0.0)  # never -0.0
