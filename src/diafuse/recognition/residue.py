"""Words that are another speaker's, recognised in what separation left of them."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from diafuse.dsp.units import to_samples
from diafuse.recognition import TimedWord
from diafuse.recognition.signals import Signals, likeness
from diafuse.recognition.stretches import Stretch
from diafuse.result.text import bare

SLACK = 0.3  # seconds by which a word's times may be out
BURIED = 10 ** (-20 / 10)  # of another signal's power, under which any word is residue
FAINT = 10 ** (-10 / 10)  # likewise for a word that the other signal has too
SHARED = 0.3  # a likeness above which such a word is one sound; two people saying "yes" stay under it

type Found = Mapping[Stretch, Sequence[TimedWord]]


def without_residue(found: Found, signals: Signals) -> Found:
    """Each stretch's words, less those that belong to a louder signal at the same time."""
    times: dict[str, list[tuple[float, Stretch]]] = {}  # where each spelling occurs
    for stretch, words in found.items():
        for word in words:
            times.setdefault(bare(word.text), []).append((word.end, stretch))
    for places in times.values():
        places.sort(key=_time)

    def is_residue(word: TimedWord, stretch: Stretch) -> bool:
        start, stop = to_samples(word.start - SLACK), to_samples(word.end + SLACK)
        others = [span for span in signals.during(start, stop) if span.speaker not in stretch.speakers]
        if not others:
            return False
        places = times[bare(word.text)]
        first, last = (bisect_left(places, word.end + shift, key=_time) for shift in (-SLACK, SLACK))
        twins = {span for _, other in places[first:last] for span in other.spans}
        own = signals.read(stretch.spans, start, stop)
        for span in others:
            theirs = signals.read([span], start, stop)
            ratio = np.square(own).sum() / (np.square(theirs).sum() or np.nan)
            if ratio < BURIED or (
                span in twins and (ratio < FAINT or (ratio < 1 and likeness(own, theirs) > SHARED))
            ):
                return True
        return False

    return {
        stretch: [word for word in words if not is_residue(word, stretch)] for stretch, words in found.items()
    }


def _time(place: tuple[float, Stretch]) -> float:
    return place[0]
