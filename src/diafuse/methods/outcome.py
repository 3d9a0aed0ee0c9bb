"""What every method hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from diafuse.dsp.frames import runs
from diafuse.dsp.units import Bools, Floats
from diafuse.result.turns import Turn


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


def to_turns(active: Bools, step: float, first: float = 0.0, confidence: Floats | None = None) -> list[Turn]:
    """Turns from (speakers, frames) decisions, frame i lasting `step` seconds from `first + i * step`.

    Speakers are named by their row number. A turn's confidence is its mean in `confidence`, whose frames may
    be a whole number of times longer.
    """

    def mean(speaker: int, start: int, stop: int) -> float | None:
        if confidence is None:
            return None
        longer = active.shape[1] // confidence.shape[1]
        return round(float(confidence[speaker, start // longer : -(-stop // longer)].mean(dtype=float)), 3)

    return sorted(
        Turn(first + start * step, first + stop * step, str(speaker), mean(speaker, start, stop))
        for speaker, row in enumerate(active)
        for start, stop in runs(row).tolist()
    )
