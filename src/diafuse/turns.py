"""Turns: who spoke from when to when."""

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
