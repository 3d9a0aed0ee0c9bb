"""The choices that steer a method, and their defaults."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from diafuse.streams import Stream

# Called with a stage's name and the share of it that is done, from 0 to 1; possibly from another thread.
Progress: TypeAlias = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    """Report progress to nobody."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to diarize. None leaves the choice to the method."""

    method: str = "fused"
    speakers: int | None = None
    min_speakers: int | None = None
    max_speakers: int | None = None
    streams: tuple[str | Stream, ...] | None = None
    weighting: str | Mapping[str, float] | None = None  # a rule's name, or fixed weights by stream
    voice_model: str | PathLike[str] | None = None  # a file, or "none"
    threads: int | None = None  # None: every core that the process may use

    @property
    def fewest(self) -> int:
        return self.speakers or self.min_speakers or 1

    @property
    def most(self) -> int:
        return self.speakers or self.max_speakers or sys.maxsize
