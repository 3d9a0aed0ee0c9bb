"""Who said what: each speaker is recognised alone where the microphones allow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from diafuse.dsp.units import Floats


@dataclass(frozen=True, slots=True)
class TimedWord:
    """A word in a clip. `text` has its punctuation, and begins with a space if one comes before it."""

    text: str
    start: float  # seconds from the clip's start
    end: float
    confidence: float  # from 0 to 1


@dataclass(frozen=True)
class Hypothesis:
    """What a recogniser made of one clip."""

    words: Sequence[TimedWord]
    language: str | None = None


@runtime_checkable
class Recogniser(Protocol):
    """Speech to timed words."""

    def recognise(
        self, clips: Sequence[Floats], language: str | None, hints: Sequence[str]
    ) -> Sequence[Hypothesis]:
        """A hypothesis for each of a few clips: (samples,) at 16 kHz, and at most 30 s long.

        A `language` of None is to be detected. `hints` are names and terms that may occur.
        """
