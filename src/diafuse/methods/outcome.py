"""What every method hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from diafuse.turns import Turn
from diafuse.units import Floats


@dataclass(frozen=True)
class Outcome:
    """A method's findings, in seconds from the recording's first sample and under any speaker labels."""

    turns: Sequence[Turn]
    weighting: str
    weights: Mapping[str, float] = field(default_factory=dict)
    weight_history: Sequence[Mapping[str, float]] = ()
    voice_model: str | None = None
    embeddings: Mapping[str, Floats] = field(default_factory=dict)
    notes: Sequence[str] = ()
