"""Turns: who spoke from when to when."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Turn:
    """One speaker talking from `start` to `end`, in seconds."""

    start: float
    end: float
    speaker: str

    @property
    def duration(self) -> float:
        return self.end - self.start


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
    joined: list[Turn] = []
    latest: dict[str, int] = {}  # where each speaker's last turn is in `joined`
    for turn in in_order(turn for turn in turns if turn.end > turn.start):
        last = joined[latest[turn.speaker]] if turn.speaker in latest else None
        if last is None or turn.start > last.end + gap:
            latest[turn.speaker] = len(joined)
            joined.append(turn)
        elif turn.end > last.end:
            joined[latest[turn.speaker]] = Turn(last.start, turn.end, turn.speaker)
    return in_order(joined)


def rounded(turns: Iterable[Turn]) -> list[Turn]:
    """Turns to the millisecond, as text formats hold them: none is empty and nobody overlaps themself."""
    return merged(Turn(round(turn.start, 3), round(turn.end, 3), turn.speaker) for turn in turns)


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
            kept.append(Turn(max(turn.start, free_from), turn.end, turn.speaker))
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
