"""One audio stream, from decoded chunks to pieces on the player's clock."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diafuse.audio.decode.container import Media, check_limits
from diafuse.audio.decode.packets import Chunk, Damage
from diafuse.audio.decode.resample import Job, Resampler
from diafuse.audio.decode.timestamps import Stamp, agrees, place
from diafuse.audio.splice import Piece
from diafuse.audio.track import Scratch, Track

GAP_SECONDS = 0.05  # shorter gaps are kept, but not worth a warning
STRAY_SECONDS = 1.0  # a change in the number of channels that lasts no longer comes of damage


@dataclass
class _Run:
    """Audio whose timestamps agree with its count of samples."""

    resampler: Resampler
    first: int  # in the resampler's samples
    time: float | None
    damage: int  # bytes just before it that would not decode
    count: int = 0

    @property
    def seconds(self) -> float:
        return self.count / self.resampler.rate


class Timeline:
    """Stores a stream without its gaps, and puts them back once every timestamp has been seen."""

    def __init__(self, media: Media, start: float, scratch: Scratch) -> None:
        self._media, self._start, self._scratch = media, start, scratch
        self._runs: list[_Run] = []
        self._kind: tuple[object, ...] = ()
        self._size = self._damage = 0  # bytes decoded, and bytes not decoded since the last chunk
        self._frames: Counter[float] = Counter()  # samples, by the length of their frames
        self.seconds = 0.0  # decoded so far

    @property
    def reached(self) -> float:
        """A time that the audio so far extends to, or beyond."""
        return min(self._runs[0].time or 0, self._start) + self.seconds if self._runs else 0.0

    @property
    def rate(self) -> int:
        """The sample rate of its longest run, or 0 if it has none."""
        return max(self._runs, key=lambda run: run.seconds).resampler.rate if self._runs else 0

    @property
    def ends_in_damage(self) -> bool:
        return self._damage > 0

    def take(self, item: Chunk | Damage) -> Iterator[Job]:
        """Take what comes next, and yield the work of storing it."""
        if isinstance(item, Damage):
            self._damage += item.size
            return
        channels, count = item.samples.shape
        self.seconds += count / item.rate
        check_limits(self._media.label, channels, item.rate, self.seconds)
        time = None if item.time is None else item.time - self._media.origin
        if (kind := (channels, item.rate, item.samples.dtype)) != self._kind:
            yield from self.flush()
            resampler = Resampler(self._media.label, channels, item.rate, self._scratch)
            self._runs.append(_Run(resampler, 0, time, self._damage))
        else:
            run = self._runs[-1]
            follows = time is None or (
                run.time is not None and agrees(time, run.time + run.seconds, item.frame)
            )
            if self._damage or not follows:
                self._runs.append(_Run(run.resampler, run.resampler.received, time, self._damage))
        self._kind, self._size, self._damage = kind, self._size + item.size, 0
        self._runs[-1].count += count
        self._frames[item.frame] += count
        yield from self._runs[-1].resampler.push(item.samples)

    def flush(self) -> Iterator[Job]:
        if self._runs:
            yield from self._runs[-1].resampler.flush()

    def pieces(self, channels: int) -> tuple[list[list[Piece]], list[str]]:
        """Each channel's pieces, and a warning of what is missing, if anything is."""
        runs, label = self._runs, self._media.label
        if not runs:
            notes = [f"{label}: one of its audio streams cannot be decoded"] if self._damage else []
            return [[Piece(Track(self._scratch), 0, 0)] for _ in range(channels)], notes
        channels = max(
            [channels, *(len(run.resampler.tracks) for run in runs if run.seconds > STRAY_SECONDS)]
        )
        if self._media.timed:
            starts = place([Stamp(run.time, run.seconds) for run in runs], self._media.latest)
        else:
            starts = self._starts_by_size()
        spans: list[tuple[Resampler, int, int, int]] = []  # each with its start, stop and shift
        missing, end = [], min(starts[0], self._start) if runs[0].damage else starts[0]
        for run, start in zip(runs, starts, strict=True):
            if (run.damage or start - end > GAP_SECONDS) and start >= self._start:
                missing.append((end, max(start - end, 0)))
            end, rate, target = start + run.seconds, run.resampler.rate, self._scratch.rate
            shift = round((start - run.first / rate) * target)
            first, last = (round(n / rate * target) + shift for n in (run.first, run.first + run.count))
            if spans and (spans[-1][0], spans[-1][3]) == (run.resampler, shift):
                first = spans.pop()[1]
            spans.append((run.resampler, first, last, shift))
        pieces = [
            [Piece(r.tracks[channel % len(r.tracks)], a, b, a - shift) for r, a, b, shift in spans]
            for channel in range(channels)
        ]
        return pieces, [self._describe(missing)] if missing else []

    def _starts_by_size(self) -> list[float]:
        """With no timestamps, damage lasted as long as that many bytes of frames usually do."""
        frame = self._frames.most_common(1)[0][0]
        lost = np.array([run.damage for run in self._runs]) * self.seconds / max(self._size, 1)
        unaccounted = (self._media.promised or 0) - self.seconds + frame / 2  # the last frame is padded
        if 0 < lost.sum() / 2 < unaccounted < 2 * lost.sum():  # the header knows better than the mean rate
            lost *= unaccounted / lost.sum()
        seconds = np.array([run.seconds for run in self._runs])
        return (np.cumsum(seconds) - seconds + np.rint(np.cumsum(lost) / frame) * frame).tolist()

    def _describe(self, missing: list[tuple[float, float]]) -> str:
        times = list(dict.fromkeys(f"{time:.1f} s" for time, _ in missing))
        places = ", ".join(times[:3]) + (f" and {len(times) - 3} more places" if len(times) > 3 else "")
        length = f"{'' if self._media.timed else 'about '}{sum(length for _, length in missing):.2f} s"
        return f"{self._media.label}: audio is damaged or missing at {places}; {length} is taken as silence"
