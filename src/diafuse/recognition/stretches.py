"""What is recognised as one: a speaker alone, or the mix of speakers whom the microphones cannot tell apart.

::

    A  ########      ######          Where A and B overlap their signals differ, so each is a stretch.
    B       ######
    C                    #######     Where A and C overlap their signals are alike, so the two are one.
"""

from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import RATE, to_samples
from diafuse.recognition import TimedWord
from diafuse.recognition.signals import Signals, Span, likeness

ALIKE = 0.6  # a likeness above which two speakers' signals would give the same words
COMPARED = 10 * RATE  # samples of an overlap, at most
CLIP = 30 * RATE  # samples that a recogniser takes at once
SHORTEST_CUT = 20 * RATE  # samples of a longer stretch, after which its quietest moment is sought
PAUSE = RATE // 4  # samples in such a moment
SILENCE = RATE  # samples between spans that end a passage; well under SKIP, or a pause would seem skipped
SKIP = 2 * RATE  # samples of speech without a word, which show that the recogniser jumped


@dataclass(frozen=True)
class Stretch:
    """Up to `CLIP` samples of some spans, to be recognised once."""

    start: int
    stop: int
    spans: tuple[Span, ...]

    @property
    def samples(self) -> int:
        return self.stop - self.start

    @property
    def speakers(self) -> set[str]:
        return {span.speaker for span in self.spans}


def find_stretches(signals: Signals) -> list[Stretch]:
    """Join the spans whose signals are alike where they overlap, and cut what is too long at its pauses."""
    groups = {span: [span] for span in signals.spans}
    for span in signals.spans:
        for other in signals.during(span.start, span.start + 1):
            if groups[span] is not groups[other] and _alike(other, span, signals):
                small, large = sorted((groups[span], groups[other]), key=len)
                large += small
                groups |= dict.fromkeys(small, large)
    distinct = {id(group): group for group in groups.values()}
    return [stretch for group in distinct.values() for stretch in _cut(sorted(group), signals)]


def find_passages(signals: Signals) -> list[Stretch]:
    """The same for one microphone, where nobody is separated: all the talk between two silences is one."""
    groups: list[list[Span]] = []
    end = -SILENCE
    for span in signals.spans:
        if span.start - end >= SILENCE:
            groups.append([])
        groups[-1].append(span)
        end = max(end, span.stop)
    return [stretch for group in groups for stretch in _cut(group, signals)]


def skipped(stretch: Stretch, words: Sequence[TimedWord]) -> list[Stretch]:
    """The parts of a stretch that got no words though someone talks there: all of it, or its long gaps."""
    if not words:
        return [stretch]
    starts = [stretch.start, *(to_samples(word.end) for word in words)]
    stops = [*(to_samples(word.start) for word in words), stretch.stop]
    return [replace(stretch, start=a, stop=b) for a, b in zip(starts, stops, strict=True) if b - a > SKIP]


def _alike(first: Span, second: Span, signals: Signals) -> bool:
    stop = min(first.stop, second.stop, second.start + COMPARED)
    return likeness(*(signals.read([span], second.start, stop) for span in (first, second))) > ALIKE


def _cut(spans: Sequence[Span], signals: Signals) -> Iterator[Stretch]:
    start, end = spans[0].start, max(span.stop for span in spans)
    while start < end:
        stop = end
        if end - start > CLIP:
            first, last = start + SHORTEST_CUT, min(start + CLIP, end - SKIP)
            energy = np.cumsum(np.diff(signals.read(spans, first, last)) ** 2, dtype=float)
            stop = first + int((energy[PAUSE:] - energy[:-PAUSE]).argmin()) + PAUSE // 2
        yield Stretch(start, stop, tuple(span for span in spans if span.start < stop and span.stop > start))
        start = stop
