"""A transcript's words as typed values, each with its spelling and its times, known or estimated."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from typing import Any

from diafuse.result.text import bare, word_starts
from diafuse.result.turns import LATEST_TIME, Turn, merged, thousandths

type Record = Mapping[str, Any]  # a word or a segment as the JSON holds it
type Span = tuple[float, float]

SILENCE_PACE = 0.02  # how much of an untimed text falls into a second of silence, against a second of speech
SHORTEST_SPAN = 0.01  # seconds; words of no length still get a turn


@dataclass(frozen=True, slots=True)
class Word:
    """One word of a transcript. Times are seconds on the result's clock."""

    text: str  # with its punctuation and the space after it, so that a segment's words add up to its text
    start: float
    end: float
    speaker: str
    confidence: float | None = None  # the recogniser's, from 0 to 1
    segment: int = 0  # index into the transcript's segments
    timed: bool = True  # False where the times are estimates
    record: Record | None = field(default=None, compare=False, repr=False)  # with the keys that it came with

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def span(words: Sequence[Word]) -> Span:
    """From the first start to the last end, as a turn could have them."""
    start = max(min(word.start for word in words), 0.0)
    return thousandths(start), thousandths(max(*(word.end for word in words), start + SHORTEST_SPAN))


def words_of(document: Record | None, turns: Sequence[Turn]) -> list[Word]:
    """A word for each of the document's word records. One that its segment's text lacks has no text."""
    clock = _SpeechClock(turns)
    words = []
    for index, segment in enumerate(document["segments"] if document else ()):
        records, texts = segment["words"], spellings(segment)
        for record, text, (start, end) in zip(records, texts, _spans(segment, texts, clock), strict=True):
            timed = has_times(record) and not record.get("estimated")
            speaker = record.get("speaker", "")
            words.append(Word(text, start, end, speaker, _confidence(record), index, timed, record))
    return words


def has_times(record: Record) -> bool:
    return record.get("start") is not None and record.get("end") is not None


def _confidence(record: Record) -> float | None:
    for key in ("score", "probability", "confidence"):
        if key in record and isinstance(value := record[key], (float, int)):
            return value
    return None


class _SpeechClock:
    """A clock that nearly stops while nobody speaks."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        speech = merged(Turn(turn.start, turn.end, "") for turn in turns)
        self._times = [-60.0, *(time for turn in speech for time in (turn.start, turn.end)), LATEST_TIME]
        steps = ((b - a) * (1 if i % 2 else SILENCE_PACE) for i, (a, b) in enumerate(pairwise(self._times)))
        self._readings = [0.0, *accumulate(steps)]

    def share(self, start: float, end: float, texts: Sequence[str]) -> Iterator[Span]:
        """Share the speech from `start` to `end` among texts, by their lengths."""
        low, high = (_interpolate(time, self._times, self._readings) for time in (start, max(start, end)))
        lengths = [0, *accumulate(len(text) + 1 for text in texts)]
        readings = (low + (high - low) * length / lengths[-1] for length in lengths)
        return pairwise(thousandths(_interpolate(each, self._readings, self._times)) for each in readings)


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    i = bisect_right(xs, x, 1, len(xs) - 1)
    return ys[i - 1] + (x - xs[i - 1]) * (ys[i] - ys[i - 1]) / (xs[i] - xs[i - 1])


def _spans(segment: Record, texts: Sequence[str], clock: _SpeechClock) -> list[Span]:
    """Each word's times. Those that have none share the speech between their timed neighbours."""
    records = segment["words"]
    spans: list[Span] = []
    for timed, group in groupby(records, has_times):
        if timed:
            spans += ((record["start"], max(record["start"], record["end"])) for record in group)
        else:
            first, stop = len(spans), len(spans) + len(list(group))
            start = spans[-1][1] if spans else segment["start"]
            end = records[stop]["start"] if stop < len(records) else segment["end"]
            spans += clock.share(start, end, texts[first:stop])
    return spans


def spellings(segment: Record) -> list[str]:
    """The segment's text, cut into a part for each word.

    The text is what gets printed: it has the spacing and punctuation that word lists often lack, and it is
    what people correct by hand.
    """
    if not (words := [record["word"].strip() for record in segment["words"]]):
        return []
    text = segment["text"].strip() or " ".join(filter(None, words))
    cuts = _find(words, text) or _align(words, text)
    return [text[start:end] for start, end in pairwise([0, *cuts[1:], len(text)])]


def _find(words: Sequence[str], text: str) -> list[int] | None:
    """Where each word begins in the text, with any opening quote; None unless all are there in order."""
    cuts, position = [], 0
    for word in words:
        found = text.find(word, position)
        if found < 0 or not word:
            return None
        cuts.append(text.rfind(" ", position, found) + 1 or found)
        position = found + len(word)
    return cuts


def _align(words: Sequence[str], text: str) -> list[int]:
    """The same where the two differ: words that match are anchors, and the rest is dealt out evenly."""
    from difflib import SequenceMatcher

    starts = [*word_starts(text), len(text)]
    typed = [bare(text[start:end]) for start, end in pairwise(starts)]
    changes = SequenceMatcher(None, list(map(bare, words)), typed).get_opcodes()
    return [
        starts[j + i * (last - j) // (stop - first)]
        for _, first, stop, j, last in changes
        for i in range(stop - first)
    ]
