"""The audio in a page: the channels and the span that were diarized, mixed down to a small MP3."""

import io
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import av
import numpy as np

from diafuse.audio.recording import Recording, open_recording
from diafuse.formats.sources import identify, locate
from diafuse.result import PageAudio, Result
from diafuse.units import RATE, to_samples

# Every browser plays MP3, and at a constant rate seeks in it exactly. Opus is no faster at a like size.
BIT_RATE = 24_000  # 11 MB an hour
CODEC_DELAY = 1105  # samples that LAME and a decoder put before the first
BLOCK = 10 * RATE  # samples
EXCERPTS = 64  # of a second each, from which the level is set
PEAK = 0.5  # of full scale, for all but a thousandth of the samples
MOST_GAIN = 4.0  # the channels come levelled, so excerpts that ask for more have missed the speech


def soundtrack(result: Result, audio: PageAudio) -> bytes:
    """An MP3 that begins at `result.start`; empty if there is no audio to be had."""
    if isinstance(audio, bool):
        paths = locate(result) if audio else []
        sources: Sequence[int | None] = range(len(paths))
    else:
        paths = [Path(audio)] if isinstance(audio, str | PathLike) else list(map(Path, audio))
        sources = [identify(result, path) for path in paths]
    if not paths or result.end <= result.start:
        return b""
    if None in sources or len(set(sources)) < len(paths):
        recording = open_recording(paths, start=result.start, end=result.end)
    else:
        recording = _reopen(
            result, {s: path for s, path in zip(sources, paths, strict=True) if s is not None}
        )
    with recording:
        return _encode(recording, first=to_samples(result.start - recording.start))


def _reopen(result: Result, found: dict[int, Path]) -> Recording:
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
            paths, channels=channels, start=result.start, end=result.end, clock=clock, join=join
        )
    offsets = [offset + early for offset in offsets]
    recording = open_recording(
        paths, channels=channels, start=result.start + early, end=result.end + early, offsets=offsets
    )
    return replace(recording, start=recording.start - early)


def _encode(recording: Recording, first: int) -> bytes:
    """The recording from sample `first` on."""
    mp3, gain = io.BytesIO(), _gain(recording)
    with av.open(mp3, "w", format="mp3", options={"write_xing": "0", "id3v2_version": "0"}) as container:
        stream = container.add_stream("libmp3lame", RATE, {"compression_level": "7"}, layout="mono")
        stream.bit_rate = BIT_RATE
        for start in range(first + CODEC_DELAY, recording.samples, BLOCK):
            block = recording.read(start, min(start + BLOCK, recording.samples))
            mix = np.tanh(block.sum(axis=0, keepdims=True) * gain)  # rounds off a peak that would clip
            frame = av.AudioFrame.from_ndarray(mix, format="fltp", layout="mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return mp3.getvalue()


def _gain(recording: Recording) -> float:
    """What brings the sum of the channels to `PEAK`, be they an array's or isolated tracks."""
    starts = np.linspace(0, recording.samples, EXCERPTS, endpoint=False, dtype=int)
    sums = [recording.read(start, start + RATE).sum(axis=0) for start in starts]
    return PEAK / max(float(np.quantile(np.abs(sums), 0.999)), PEAK / MOST_GAIN)
