"""Opening a finished result's recording again, with the channels, the span and the clock that it used."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from diafuse.audio.align.clock import Clock
from diafuse.audio.inputs import Inputs, listed, paths_of
from diafuse.audio.recording import Recording, open_recording
from diafuse.audio.solo import best_rows
from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.formats.sources import checksum, file_checksum, identify, locate
from diafuse.result import Channel, Result
from diafuse.runtime import QUIET, Runtime


def reopen(
    result: Result, audio: Inputs | None, sample_rate: int | None = None, runtime: Runtime = QUIET
) -> Recording:
    """The result's own files, or `audio` in their place."""
    given = own_files(result) if audio is None else listed(audio, sample_rate)
    paths = [Path(path) for path in paths_of(given, sample_rate)]
    if audio is None or not paths:  # arrays and bytes can be known only by their order
        sources: list[int | None] = list(range(len(given))) if len(given) == len(result.sources) else []
    else:
        sources = [identify(result, path) for path in paths]
    found = {source: each for source, each in zip(sources, given, strict=False) if source is not None}
    opener = partial(open_recording, sample_rate=sample_rate, runtime=runtime)
    if len(found) == len(given):
        return _on_its_clock(result, found, opener)
    end = result.end if result.sources else None  # an RTTM file does not say where its recording ends
    return opener(given, start=result.start, end=end)


def own_files(result: Result) -> list[Path]:
    """Where the result's recording is now."""
    try:
        if paths := locate(result):
            return paths
        cause = "the result does not say where its recording is"
    except InputError:
        cause = "the recording is missing or has changed"
    raise InputError(f"{result.name}: {cause}; give it with --audio FILE (in Python, audio=)")


def is_source(result: Result, path: Path) -> bool:
    """Whether a file is one of the result's recordings, wherever it lies and whatever it is called now."""
    return file_checksum(path) in filter(None, map(checksum, result.sources))


def best_channels(result: Result, recording: Recording) -> tuple[Channel, ...]:
    """For each turn, the recording's channel on which it is most prominent."""
    used = [channel for channel in recording.channels if not channel.dropped]
    return tuple(used[row] for row in best_rows(result, recording, recording.start))


def _on_its_clock(result: Result, found: dict[int, Any], opener: Callable[..., Recording]) -> Recording:
    """Open all or some of a result's sources, by index, with the channels and the clock that it used."""
    chosen = sorted(found)
    given, sources = [found[index] for index in chosen], [result.sources[index] for index in chosen]
    complete = len(sources) == len(result.sources)
    own = [channel for channel in result.channels if channel.source in found]
    described = {channel.source for channel in own}  # of joined parts, only the first
    join = complete and len(sources) > 1 and described == {0}
    used = [number for number, channel in enumerate(own, 1) if not channel.dropped]
    channels = used if used and (join or described == set(found)) else None
    offsets = [source.offset for source in sources]
    early = max(-min(offsets), 0.0)  # not 0 where the result follows the clock of a file that began later

    # A result keeps only a summary of drifting clocks, but aligning again finds the same map as before.
    if join or offsets == [0] or (complete and any(source.drift_ppm for source in sources)):
        clock = given[offsets.index(0)] if early and 0 in offsets else None
        return opener(given, channels=channels, start=result.start, end=result.end, clock=clock, join=join)
    offsets = [offset + early for offset in offsets]
    recording = opener(
        given, channels=channels, start=result.start + early, end=result.end + early, offsets=offsets
    )
    clocks = tuple(Clock.shifted(early * RATE).then(clock) for clock in recording.clocks)
    return replace(recording, start=recording.start - early, clocks=clocks)
