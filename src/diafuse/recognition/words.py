"""Recognised words and the turns, made to agree."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import replace

from diafuse.dsp.units import RATE
from diafuse.recognition import TimedWord
from diafuse.recognition.stretches import Stretch
from diafuse.result.turns import Turn, by_speaker, joined, thousandths
from diafuse.result.words import Word
from diafuse.transcript.attribution import speakers_of

BREATH = 0.15  # seconds after a full stop that tell a sentence's end from "Dr."
PAUSE = 1.0  # seconds that end a segment in any case
_FULL_STOP = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964]\W*$")


def segments_of(words: Sequence[TimedWord], stretch: Stretch, turns: Sequence[Turn]) -> Iterator[list[Word]]:
    """A stretch's words with their speakers, who are among its own, a sentence at a time."""
    start, end, own = stretch.start / RATE, stretch.stop / RATE, stretch.speakers
    near = [t for t in turns if t.start < end + PAUSE and t.end > start - PAUSE and t.speaker in own]
    listed = [Word(word.text, word.start, word.end, "", thousandths(word.confidence)) for word in words]
    segment: list[Word] = []
    for word, speaker in zip(listed, speakers_of(listed, near), strict=True):
        if segment:
            last = segment[-1]
            if speaker != last.speaker or word.start - last.end > (
                BREATH if _FULL_STOP.search(last.text) else PAUSE
            ):
                yield segment
                segment = []
        segment.append(replace(word, speaker=speaker))
    if segment:
        yield segment


def fit_turns(
    turns: Sequence[Turn], segments: Sequence[Sequence[Word]]
) -> tuple[list[Turn], list[list[Word]]]:
    """Turns and words such that each word lies whole within a turn of its speaker.

    A turn grows to hold its words. Only a word that straddles a turn's start is cut instead, since a
    recogniser starts a word in the pause before it.
    """
    lanes = by_speaker(joined(turns))
    grown = {speaker: list(own) for speaker, own in lanes.items()}

    def fitted(word: Word) -> Word:
        own = lanes[word.speaker]
        after = bisect_right(own, word.middle, key=lambda turn: turn.start)
        near = range(max(after - 1, 0), min(after + 1, len(own)))
        index = max(near, key=lambda i: min(own[i].end, word.end) - max(own[i].start, word.start))
        start = own[index].start if word.start < own[index].start < word.end else word.start
        turn = grown[word.speaker][index]
        grown[word.speaker][index] = replace(turn, start=min(turn.start, start), end=max(turn.end, word.end))
        return replace(word, start=start)

    words = [list(map(fitted, segment)) for segment in segments]
    return joined(turn for own in grown.values() for turn in own), words
