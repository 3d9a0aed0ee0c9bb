"""Each speaker's separated signal around their turns, kept on disk so that memory stays flat."""

from collections.abc import Iterable, Sequence
from copy import replace
from itertools import accumulate
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
from scipy import fft

from diafuse.audio.protocol import Audio
from diafuse.audio.track import scratch_error
from diafuse.dsp.units import RATE, Floats, to_samples
from diafuse.recognition.dereverberation import SAMPLE, Dereverberated, can_dereverberate
from diafuse.result import Result
from diafuse.result.turns import Turn, merged
from diafuse.runtime import Runtime
from diafuse.separation.signals import separate

MARGIN = 0.2  # seconds around a turn, whose edges may cut a soft sound
BRIDGED = 0.5  # seconds between a speaker's margins, under which the pause is kept
LAG = RATE // 40  # samples by which two microphones in a room may differ


class Span(NamedTuple):
    """One speaker's turn, or several close together, with margins. In samples of the recording."""

    start: int
    stop: int
    speaker: str


class Signals:
    """Sorted `spans`, copied into `file` from consecutive `blocks` of (speakers, samples)."""

    def __init__(
        self, spans: Sequence[Span], speakers: Sequence[str], blocks: Iterable[Floats], file: IO[bytes]
    ) -> None:
        self.spans, self._file = spans, file
        lengths = (span.stop - span.start for span in spans)
        self._offsets = dict(zip(spans, accumulate(lengths, initial=0), strict=False))
        self._starts, self._stops = np.array([span[:2] for span in spans]).reshape(-1, 2).T
        first = 0
        for block in blocks:
            for span in self.during(first, first + block.shape[1]):
                start, row = max(span.start, first), block[speakers.index(span.speaker)]
                self._seek(span, start)
                file.write(row[start - first : span.stop - first].astype(SAMPLE).tobytes())
            first += block.shape[1]

    def during(self, start: int, stop: int) -> list[Span]:
        indices = np.flatnonzero((self._starts < stop) & (self._stops > start))
        return [self.spans[index] for index in indices.tolist()]

    def read(self, spans: Iterable[Span], start: int, stop: int) -> Floats:
        """At each sample, the mean of those spans that hold it: -> (stop - start,)."""
        total, count = np.zeros((2, stop - start), np.float32)
        for span in spans:
            first, last = max(span.start, start), min(span.stop, stop)
            if first < last:
                self._seek(span, first)
                content = self._file.read((last - first) * SAMPLE.itemsize)
                total[first - start : last - start] += np.frombuffer(content, SAMPLE)
                count[first - start : last - start] += 1
        return total / count.clip(1)

    def _seek(self, span: Span, sample: int) -> None:
        self._file.seek((self._offsets[span] + sample - span.start) * SAMPLE.itemsize)


def separated(result: Result, audio: Audio, file: IO[bytes], runtime: Runtime) -> Signals:
    """Separate the speakers of a result whose clock is the audio's."""
    turns = merged((Turn(t.start - MARGIN, t.end + MARGIN, t.speaker) for t in result.turns), BRIDGED)
    spans = [
        Span(max(to_samples(t.start), 0), min(to_samples(t.end), audio.samples), t.speaker) for t in turns
    ]
    spans = sorted(span for span in spans if span.start < span.stop)
    # Separation has margins of its own, so it is told only of the pauses.
    bridged = replace(result, turns=tuple(merged(result.turns, BRIDGED + 2 * MARGIN)))
    renamed = Runtime(runtime.threads, lambda stage, done: runtime.progress("separating", done))
    if not spans:
        return Signals([], [], [], file)
    try:
        with TemporaryFile() as scratch:
            if can_dereverberate(audio):
                audio = Dereverberated(audio, scratch, runtime)
            return Signals(spans, bridged.speakers, separate(bridged, audio, 0.0, renamed), file)
    except OSError as error:
        raise scratch_error(error) from None


def likeness(x: Floats, y: Floats) -> float:
    """The peak of two signals' correlation: 1 if they are one microphone's, near 0 if they share no sound.

    Both are pre-emphasised, since the low frequencies, which small arrays cannot separate, carry few words.
    """
    x, y = np.diff(x), np.diff(y)
    size = fft.next_fast_len(len(x) + 2 * LAG, real=True)
    correlation = np.roll(fft.irfft(fft.rfft(x, size) * fft.rfft(y, size).conj(), size), LAG)[: 2 * LAG]
    return float(np.abs(correlation).max() / (np.linalg.norm(x) * np.linalg.norm(y) or 1))
