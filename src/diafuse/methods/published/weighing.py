"""From the user's choice of weighting to weights, and from them to what a method reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.errors import InputError
from diafuse.fusion.weights import RULES, Rule, fixed
from diafuse.methods.outcome import Outcome
from diafuse.methods.published.extraction import Speech


@dataclass(frozen=True)
class Weighing:
    """How the streams are weighed."""

    name: str
    start: Floats  # (streams,); the weights until there are scores to go by
    rule: Rule | None  # None: by inverse entropy, frame by frame

    def report(self, speech: Speech, labels: Ints, history: Sequence[Floats] = ()) -> Outcome:
        """The outcome of labelling each frame of speech, with the weights at each step."""
        steps = [
            dict(zip(speech.names, weights.tolist(), strict=True)) for weights in history or [self.start]
        ]
        return Outcome(speech.turns(labels), self.name, steps[-1], steps, notes=speech.notes)


def weighing(choice: str | Mapping[str, float], names: Sequence[str]) -> Weighing:
    """A rule by name, or fixed weights shared out among the streams in use."""
    if isinstance(choice, str):
        return Weighing(
            choice, np.full(len(names), 1 / len(names)), None if choice == "entropy" else RULES[choice]
        )
    if not any(choice.get(name) for name in names):
        raise InputError(f"none of the streams in use ({', '.join(names)}) has a weight above 0")
    weights = fixed({name: choice.get(name, 0.0) for name in names}, names)
    return Weighing("fixed", weights, lambda scores: weights)
