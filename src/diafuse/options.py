"""The choices that steer a method, and their defaults."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import TYPE_CHECKING, Any

from diafuse.errors import InputError, check_count
from diafuse.files import AnyPath

if TYPE_CHECKING:
    from diafuse.streams import Stream

type Span = tuple[float, float]  # start and end, in seconds

METHODS = ("fused", "icsi", "mvbic")
STREAMS = ("mfcc", "delay", "level", "place", "voice")
WEIGHTINGS = ("auto", "balanced", "anguera", "mvbic", "equal", "entropy")


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to diarize. None leaves the choice to the method."""

    method: str = "fused"
    speakers: int | None = None
    min_speakers: int | None = None
    max_speakers: int | None = None
    streams: tuple[str | Stream, ...] | None = None
    weighting: str | Mapping[str, float] | None = None  # a rule's name, or fixed weights by stream
    voice_model: AnyPath | None = None  # a file, or "none"
    speech: tuple[Span, ...] | None = None  # known speech; a method gets it in order, from its first sample

    def __post_init__(self) -> None:
        _check_choice("method", self.method, METHODS)
        self._check_counts()
        if self.streams is not None:
            streams = (self.streams,) if isinstance(self.streams, str) else tuple(self.streams)
            object.__setattr__(self, "streams", streams)
            self._check_streams(streams)
        if isinstance(self.weighting, Mapping):
            self._check_weights(self.weighting)
        elif self.weighting is not None:
            _check_choice("weighting", self.weighting, WEIGHTINGS)
        if self.weighting == "entropy" and self.method != "icsi":
            raise InputError("the entropy weighting works frame by frame, which only the icsi method does")
        if self.weighting == "balanced" and self.method != "fused":
            raise InputError(
                "the balanced weighting needs the segmenter's pairs, which only the fused method has"
            )
        if self.weighting in ("auto", "balanced"):  # both name the method's own rule
            object.__setattr__(self, "weighting", None)

    @property
    def fewest(self) -> int:
        return self.speakers or self.min_speakers or 1

    @property
    def most(self) -> int:
        return self.speakers or self.max_speakers or sys.maxsize

    @property
    def wants_voice(self) -> bool:
        """Whether the voice model will be used if it can be had."""
        if self.streams is not None:
            custom = not all(isinstance(stream, str) for stream in self.streams)
            return "voice" in self.streams or (custom and self.method == "fused")
        return self.method == "fused" or (isinstance(self.weighting, Mapping) and "voice" in self.weighting)

    def _check_counts(self) -> None:
        for name in ("speakers", "min_speakers", "max_speakers"):
            check_count(name, getattr(self, name))
        given = [count for count in (self.min_speakers, self.speakers, self.max_speakers) if count]
        if given != sorted(given):
            raise InputError(
                "the speaker counts conflict: min_speakers <= speakers <= max_speakers must hold"
            )

    def _check_streams(self, streams: tuple[str | Stream, ...]) -> None:
        for stream in streams:
            if isinstance(stream, str):
                _check_choice("stream", stream, STREAMS)
            elif not (callable(stream) and isinstance(getattr(stream, "name", None), str)):
                raise InputError(f"a stream needs a `name` and `__call__(block, spans)`, unlike {stream!r}")
        names = self._stream_names
        if not names or len(set(names)) < len(names):
            raise InputError(f"give at least one stream, and each only once, not {list(names)}")

    def _check_weights(self, weights: Mapping[str, float]) -> None:
        for name, weight in weights.items():
            _check_choice("stream", name, self._stream_names)
            if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
                raise InputError(f"the weight of {name} must be a number from 0 up, not {weight!r}")
        if not any(weights.values()):
            raise InputError("at least one fixed weight must be above 0")

    @property
    def _stream_names(self) -> tuple[str, ...]:
        if self.streams is None:
            return STREAMS
        return tuple(stream if isinstance(stream, str) else stream.name for stream in self.streams)


def take[T](kind: type[T], choices: dict[str, Any]) -> T:
    """A dataclass made from those keywords that are its fields, which are taken out of `choices`."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: choices.pop(name) for name in names if name in choices})


def _check_choice(what: str, given: object, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise InputError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")
