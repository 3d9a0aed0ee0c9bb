"""What live speakers are called: their labels, the names of known voices, and both in an offline result."""

from collections.abc import Collection, Mapping
from itertools import count, product
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import linear_sum_assignment

from diafuse.dsp.units import Floats
from diafuse.result import Result
from diafuse.result.turns import Turn, by_speaker
from diafuse.speakers.labels import relabelled

if TYPE_CHECKING:
    from diafuse.speakers.voices import Voices


def label_of(number: int | str) -> str:
    return f"SPEAKER_{int(number):02}"


def number_of(label: str) -> int:
    return int(label.removeprefix("SPEAKER_"))


def sure_names(embeddings: Mapping[str, Floats], names: Mapping[str, str], voices: Voices) -> dict[str, str]:
    """`names` by label, with those of any more speakers who are surely known voices. A name is for good."""
    from diafuse.speakers.matching import match

    own = {names.get(label, label): tuple(vector.tolist()) for label, vector in embeddings.items()}
    turns = tuple(Turn(0, 1, speaker) for speaker in dict.fromkeys([*own, *names.values()]))
    return {**match(Result(turns, method="fused", embeddings=own), voices).sure, **names}


def under_labels(result: Result, live: Result, retired: Collection[str] = ()) -> Result:
    """Pair anonymous speakers with live ones, for the most shared talk. The rest get labels never used."""
    ours = {name: own for name, own in by_speaker(result.turns).items() if name.startswith("SPEAKER_")}
    named = set(result.speakers) - ours.keys()
    theirs = {name: own for name, own in by_speaker(live.turns).items() if name not in named}
    shared = np.reshape(
        [_shared(*pair) for pair in product(ours.values(), theirs.values())], (len(ours), len(theirs))
    )
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    names = {list(ours)[row]: list(theirs)[column] for row, column in pairs if shared[row, column] > 0}
    unused = (label for label in map(label_of, count()) if label not in {*live.speakers, *retired})
    return relabelled(result, {name: names.get(name) or next(unused) for name in ours})


def _shared(one: list[Turn], other: list[Turn]) -> float:
    """The seconds in which two speakers both talk."""
    edges = np.ravel([(turn.start, turn.end) for turn in one])
    talked = np.repeat(np.cumsum([0, *(turn.duration for turn in one)]), 2)[1:-1]  # by each edge
    return float(np.diff(np.interp([(turn.start, turn.end) for turn in other], edges, talked)).sum())
