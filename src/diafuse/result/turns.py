"""Turns: who spoke from when to when."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

LATEST_TIME = 1e9  # seconds; beyond any recording, and within what every format can hold


@dataclass(frozen=True, order=True, slots=True)
class Turn:
    """One speaker talking from `start` to `end`, in seconds."""

    start: float
    end: float
    speaker: str
    confidence: float | None = field(default=None, compare=False)  # in the speaker, from 0 to 1, if known

    @property
    def duration(self) -> float:
        return self.end - self.start

    def holds(self, time: float) -> bool:
        return self.start <= time < self.end


def thousandths(value: float) -> float:
    """Rounded to three decimals with halves up, which the page's JavaScript reproduces exactly."""
    return math.floor(value * 1000 + 0.5) / 1000


def by_speaker(turns: Iterable[Turn]) -> dict[str, list[Turn]]:
    """Each speaker's turns in the order given, with the speakers in order of first appearance."""
    groups: dict[str, list[Turn]] = {}
    for turn in turns:
        groups.setdefault(turn.speaker, []).append(turn)
    return groups


def in_order(turns: Iterable[Turn]) -> list[Turn]:
    """The same as `sorted(turns)`, several times faster."""
    return sorted(turns, key=lambda turn: (turn.start, turn.end, turn.speaker))


def merged(turns: Iterable[Turn], gap: float = 0.0) -> list[Turn]:
    """Join each speaker's turns that overlap or are at most `gap` seconds apart. Sorted; none is empty."""
    return joined(turns, lambda last, turn: turn.start <= last.end + gap)


def joined(turns: Iterable[Turn], also: Callable[[Turn, Turn], bool] | None = None) -> list[Turn]:
    """Join each speaker's turns that overlap, and `also` the neighbours it picks. Sorted; none is empty."""
    groups: list[list[Turn]] = []
    latest: dict[str, tuple[list[Turn], Turn]] = {}  # each speaker's last group, and its turn that ends last
    for turn in in_order(turn for turn in turns if turn.end > turn.start):
        group, last = latest.get(turn.speaker) or ([], turn)
        if not group or not (turn.start < last.end or (also and also(last, turn))):
            groups.append(group := [])
        group.append(turn)
        latest[turn.speaker] = group, turn if turn.end > last.end else last
    return in_order(group[0] if len(group) == 1 else as_one(group) for group in groups)


def as_one(parts: Sequence[Turn]) -> Turn:
    """The turn that spans one speaker's `parts`, with their mean confidence by duration."""
    known = [(part.duration, part.confidence) for part in parts if part.confidence is not None]
    seconds = sum(duration for duration, _ in known)
    confidence = thousandths(sum(d * c for d, c in known) / seconds) if seconds else None
    return Turn(min(p.start for p in parts), max(p.end for p in parts), parts[0].speaker, confidence)


def rounded(turns: Iterable[Turn], *, keep_splits: bool = False) -> list[Turn]:
    """Turns to the millisecond, as text formats hold them: none is empty and nobody overlaps themself.

    A speaker's turns that touch become one, unless `keep_splits`.
    """
    turns = (Turn(round(t.start, 3), round(t.end, 3), t.speaker, t.confidence) for t in turns)
    return joined(turns) if keep_splits else merged(turns)


class Lanes:
    """Each speaker's turns, to look up by time."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self._turns = by_speaker(in_order(turns))
        self._borders = {
            speaker: [(turn.end + following.start) / 2 for turn, following in pairwise(own)]
            for speaker, own in self._turns.items()
        }

    def nearest(self, speaker: str, time: float) -> Turn | None:
        """The speaker's turn nearest to `time`; of two, the later."""
        own = self._turns.get(speaker)
        return own[bisect_right(self._borders[speaker], time)] if own else None

    def distance(self, speaker: str, time: float) -> float:
        """Seconds from `time` to the speaker's nearest turn."""
        turn = self.nearest(speaker, time)
        return max(turn.start - time, time - turn.end, 0) if turn else math.inf


def exclusive(turns: Iterable[Turn]) -> list[Turn]:
    """One speaker at a time: whoever has the floor keeps it until their turn ends.

    ::

        A  ############              A  ############
        B     ##     #######    ->   B              ####
    """
    kept: list[Turn] = []
    free_from = -math.inf
    for turn in sorted(merged(turns), key=lambda turn: (turn.start, -turn.end)):
        if turn.end > free_from:
            kept.append(Turn(max(turn.start, free_from), turn.end, turn.speaker, turn.confidence))
            free_from = turn.end
    return kept


def talk_time(turns: Iterable[Turn]) -> dict[str, float]:
    """Seconds of speech by speaker, in order of first appearance."""
    return {speaker: sum(turn.duration for turn in own) for speaker, own in by_speaker(merged(turns)).items()}


def distinct(labels: Iterable[str]) -> list[str]:
    """Labels with `_` added until they differ, for a format that would spell two speakers alike."""
    taken: dict[str, None] = {}
    for label in labels:
        while not label or label in taken:
            label += "_"
        taken[label] = None
    return list(taken)
