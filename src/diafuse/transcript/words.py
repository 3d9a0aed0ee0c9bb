"""A transcript's words in one flat list, each with its spelling and a time, known or estimated."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.result.turns import Turn, merged
from diafuse.transcript.document import Document, word_starts

SILENCE_PACE = 0.02  # how much of an untimed text falls into a second of silence, against a second of speech


@dataclass(frozen=True)
class Words:
    """Every array is (words,)."""

    texts: list[str]  # with their punctuation and the space after, so that they add up to the segments' texts
    segments: Ints  # the index of each word's segment
    starts: Floats  # seconds
    ends: Floats
    timed: Bools  # False where the times are estimates


def flatten(document: Document, turns: Sequence[Turn]) -> Words:
    """List the words. Those without times share the speech between their timed neighbours, by length."""
    segments = document["segments"]
    texts = [text for segment in segments for text in _spellings(segment)]
    spans = np.array([(w.get("start"), w.get("end")) for s in segments for w in s["words"]], float)
    spans = spans.reshape(-1, 2)
    index = np.repeat(np.arange(len(segments)), [len(segment["words"]) for segment in segments])
    timed = ~np.isnan(spans).any(axis=1)

    seconds, spoken = _speech_clock(turns)
    first = 0
    for (segment, is_timed), run in groupby(zip(index.tolist(), timed.tolist(), strict=True)):
        stop = first + len(list(run))
        if not is_timed:
            follows, precedes = first and index[first - 1] == segment, segment in index[stop : stop + 1]
            start = spans[first - 1, 1] if follows else segments[segment]["start"]
            end = spans[stop, 0] if precedes else segments[segment]["end"]
            low, high = np.interp([start, max(start, end)], seconds, spoken)
            lengths = np.array([0, *accumulate(len(text) + 1 for text in texts[first:stop])])
            edges = np.interp(low + (high - low) * lengths / lengths[-1], spoken, seconds)
            spans[first:stop, 0], spans[first:stop, 1] = edges[:-1], edges[1:]
        first = stop
    return Words(texts, index, spans[:, 0], spans.max(axis=1), timed)


def _speech_clock(turns: Sequence[Turn]) -> tuple[Floats, Floats]:
    """The corners of a clock that nearly stops while nobody speaks: (times, the clock's readings)."""
    speech = merged(Turn(turn.start, turn.end, "") for turn in turns)
    seconds = np.array([-60.0, *(time for turn in speech for time in (turn.start, turn.end)), 1e9])
    pace = np.resize([SILENCE_PACE, 1.0], len(seconds) - 1)
    return seconds, np.append(0.0, np.cumsum(pace * np.diff(seconds)))


def _spellings(segment: dict[str, Any]) -> list[str]:
    """The segment's text, cut into a piece for each word.

    The text is what gets printed: it has the spacing and punctuation that word lists often lack, and it is
    what people correct by hand.
    """
    words = [word["word"].strip() for word in segment["words"]]
    text = segment["text"].strip() or " ".join(words)
    cuts = _find(words, text)
    if cuts is None:  # the two differ: deal the text out evenly
        starts = word_starts(text) or [0]
        cuts = [starts[i * len(starts) // len(words)] for i in range(len(words))]
    return [text[start:end] for start, end in pairwise([0, *cuts[1:], len(text)])] if words else []


def _find(words: list[str], text: str) -> list[int] | None:
    """Where each word begins in the text, with any opening quote; None unless all are there in order."""
    cuts, position = [], 0
    for word in words:
        found = text.find(word, position)
        if found < 0:
            return None
        cuts.append(text.rfind(" ", position, found) + 1 or found)
        position = found + len(word)
    return cuts
