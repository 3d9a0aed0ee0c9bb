"""What a run found, and what it did to find it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from diafuse.turns import Turn


@dataclass(frozen=True)
class Source:
    """One input file or array, and where it lies on the result's clock."""

    path: str | None  # None for an array or standard input
    offset: float  # seconds on the result's clock at which it starts
    duration: float  # seconds
    drift_ppm: float = 0.0  # how much faster its clock runs than the result's


@dataclass(frozen=True)
class Channel:
    """One microphone."""

    source: int  # index into `Result.sources`
    index: int  # from 0 within that source, counting through all its audio streams
    dropped: str | None = None  # why it was not used, such as "silent"


@dataclass(frozen=True)
class Result:
    """Who spoke when in one meeting. Turns are sorted by start, and may overlap."""

    turns: tuple[Turn, ...]
    name: str = "meeting"
    start: float = 0.0  # seconds; the span that was diarized
    end: float = 0.0
    sources: tuple[Source, ...] = ()
    channels: tuple[Channel, ...] = ()
    method: str | None = None
    weighting: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)  # by stream; they add up to 1
    weight_history: tuple[Mapping[str, float], ...] = ()
    voice_model: str | None = None  # fingerprint of the model that made the embeddings
    embeddings: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # by speaker; unit length
    notes: tuple[str, ...] = ()  # warnings, a line each
