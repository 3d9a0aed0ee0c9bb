"""Turns that keep their identity while they are revised, and the changes that describe them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, groupby
from typing import Any

from diafuse.dsp.units import FRAME, RATE
from diafuse.methods.fused import config
from diafuse.methods.fused.activity import STEPS
from diafuse.result.turns import Turn, merged, rounded
from diafuse.result.words import Word

SHORTEST_PAUSE = config.SHORTEST_PAUSE_STEPS * FRAME / STEPS / RATE  # seconds
SHORTEST_TURN = (config.SHORTEST_TURN_STEPS - 1) * FRAME / STEPS / RATE


@dataclass(frozen=True, slots=True)
class Change:
    """A turn as it now stands. It replaces any earlier one with its `id`."""

    id: int
    start: float  # seconds
    end: float
    speaker: str | None  # None withdraws the turn
    final: bool  # it will not change again
    at: float  # seconds of audio taken in so far
    label: str | None = None  # once a speaker is named: the label that their earlier turns may have
    words: tuple[Word, ...] | None = None  # of a final turn, if they are asked for

    @property
    def text(self) -> str:
        segments = groupby(self.words or (), lambda word: word.segment)
        return " ".join("".join(word.text for word in words).strip() for _, words in segments)

    def to_json(self) -> str:
        """One line, without its ending."""
        line: dict[str, Any] = {
            key: getattr(self, key) for key in ("id", "start", "end", "speaker", "final", "at")
        }
        if self.label:
            line["label"] = self.label
        if self.words is not None:
            line["text"] = self.text
            line["words"] = [{"word": w.text.strip(), "start": w.start, "end": w.end} for w in self.words]
        return json.dumps(line)


class Ledger:
    """The turns so far: those that are final, and by id those that may yet change."""

    def __init__(self) -> None:
        self.final: list[Turn] = []
        self.open: dict[int, Turn] = {}
        self._ids, self._seconds = count(), dict[str, float]()

    @property
    def talk_time(self) -> dict[str, float]:
        """Seconds by speaker, in the order of their labels."""
        seconds = dict(self._seconds)
        for turn in self.open.values():
            seconds[turn.speaker] = seconds.get(turn.speaker, 0) + turn.duration
        return dict(sorted(seconds.items()))

    def revise(self, turns: Iterable[Turn], since: float, until: float, at: float) -> list[Change]:
        """Replace what follows `since` by some turns. No later revision may reach back past `until`."""
        kept = [replace(turn, end=min(turn.end, since)) for turn in self.open.values()]
        joined = rounded(merged([*kept, *turns], SHORTEST_PAUSE))
        new = [turn for turn in joined if turn.duration >= SHORTEST_TURN]
        old, self.open = self.open, {}

        # A turn takes the id of the one that it overlaps most, its own speaker's first.
        ids: dict[Turn, int] = {}
        overlaps = [
            (turn.speaker == was.speaker, min(turn.end, was.end) - max(turn.start, was.start), id, turn)
            for id, was in old.items()
            for turn in new
        ]
        for _, seconds, id, turn in sorted(overlaps, reverse=True):
            if seconds > 0 and turn not in ids and id not in ids.values():
                ids[turn] = id

        changes = [
            Change(id, t.start, t.end, None, True, at) for id, t in old.items() if id not in ids.values()
        ]
        for turn in new:
            id = ids[turn] if turn in ids else next(self._ids)
            if final := turn.end + SHORTEST_PAUSE < until:
                self.final.append(turn)
                self._seconds[turn.speaker] = self._seconds.get(turn.speaker, 0) + turn.duration
            else:
                self.open[id] = turn
            if final or turn != old.get(id):
                changes.append(Change(id, turn.start, turn.end, turn.speaker, final, at))
        return changes
