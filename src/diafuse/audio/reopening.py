"""Opening a finished result's recording again, with the channels, the span and the clock that it used."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from diafuse.audio.inputs import Inputs, paths_of
from diafuse.audio.recording import Recording, open_recording
from diafuse.errors import InputError
from diafuse.formats.sources import checksum, file_checksum, identify, locate
from diafuse.result import Result
from diafuse.runtime import QUIET, Runtime


def reopen(
    result: Result, audio: Inputs | None, sample_rate: int | None = None, runtime: Runtime = QUIET
) -> Recording:
    """The result's own files, or `audio` in their place."""
    paths = own_files(result) if audio is None else list(map(Path, paths_of(audio, sample_rate)))
    sources = list(range(len(paths))) if audio is None else [identify(result, path) for path in paths]
    found = {source: path for source, path in zip(sources, paths, strict=True) if source is not None}
    if paths and len(found) == len(paths):
        return _on_its_clock(result, found, runtime)
    settings: dict[str, Any] = {"runtime": runtime}
    if not paths and len(result.sources) == 1:  # an array
        settings["channels"] = [c.index + 1 for c in result.channels if not c.dropped] or None
        settings["offsets"] = [result.sources[0].offset] if result.sources[0].offset else None
    end = result.end if result.sources else None  # an RTTM file does not say where its recording ends
    return open_recording(
        paths if audio is None else audio, sample_rate=sample_rate, start=result.start, end=end, **settings
    )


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


def _on_its_clock(result: Result, found: dict[int, Path], runtime: Runtime) -> Recording:
    """Open all or some of a result's sources, by index, with the channels and the clock that it used."""
    chosen = sorted(found)
    paths, sources = [found[index] for index in chosen], [result.sources[index] for index in chosen]
    complete = len(sources) == len(result.sources)
    own = [channel for channel in result.channels if channel.source in found]
    listed = {channel.source for channel in own}  # of joined parts, only the first has its channels listed
    join = complete and len(sources) > 1 and listed == {0}
    used = [number for number, channel in enumerate(own, 1) if not channel.dropped]
    channels = used if used and (join or listed == set(found)) else None
    offsets = [source.offset for source in sources]
    early = max(-min(offsets), 0.0)  # not 0 where the result follows the clock of a file that began later

    # A result keeps only a summary of drifting clocks, but aligning again finds the same map as before.
    if join or offsets == [0] or (complete and any(source.drift_ppm for source in sources)):
        clock = paths[offsets.index(0)] if early and 0 in offsets else None
        return open_recording(
            paths,
            channels=channels,
            start=result.start,
            end=result.end,
            clock=clock,
            join=join,
            runtime=runtime,
        )
    offsets = [offset + early for offset in offsets]
    recording = open_recording(
        paths,
        channels=channels,
        start=result.start + early,
        end=result.end + early,
        offsets=offsets,
        runtime=runtime,
    )
    return replace(recording, start=recording.start - early)
