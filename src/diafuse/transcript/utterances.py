"""Who said what, in the shapes that formats need: by segment, by paragraph and by turn."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from diafuse.result import Result
from diafuse.result.turns import Turn, by_speaker, distinct, rounded
from diafuse.transcript.document import join_texts, one_line

PARAGRAPH_PAUSE = 3.0  # seconds of silence that start a new paragraph
PARAGRAPH_LENGTH = 600  # characters after which a new sentence starts one


class _Word(NamedTuple):
    segment: int
    start: float
    end: float
    speaker: str
    text: str


@dataclass(frozen=True, slots=True)
class Utterance:
    """Text on one line from one speaker, with times to the millisecond."""

    start: float
    end: float
    speaker: str
    text: str


def by_segment(result: Result) -> list[Utterance]:
    """The transcript's segments, cut where the speaker changes, in order of start; without one, the turns."""
    if result.transcript is None:
        return by_turn(result)
    segments = result.transcript["segments"]
    utterances = []
    for index, own in groupby(_words(result), key=lambda word: word.segment):
        runs = [list(run) for _, run in groupby(own, key=lambda word: word.speaker)]
        for run in runs:
            start = max(segments[index]["start"] if run is runs[0] else run[0].start, 0)
            end = segments[index]["end"] if run is runs[-1] else run[-1].end
            if text := one_line("".join(word.text for word in run)):
                utterances.append(
                    Utterance(round(start, 3), round(max(end, start + 0.002), 3), run[0].speaker, text)
                )
    return sorted(utterances, key=lambda utterance: utterance.start)


def by_paragraph(result: Result) -> list[Utterance]:
    """One speaker's consecutive segments joined, for reading."""
    paragraphs: list[Utterance] = []
    for new in by_segment(result):
        last = paragraphs[-1] if paragraphs else None
        if (
            last
            and last.speaker == new.speaker
            and new.start - last.end < PARAGRAPH_PAUSE
            and not _full(last)
        ):
            text = join_texts([last.text, new.text])
            paragraphs[-1] = Utterance(last.start, max(last.end, new.end), last.speaker, text)
        else:
            paragraphs.append(new)
    return paragraphs


def _full(paragraph: Utterance) -> bool:
    mid_sentence = paragraph.text[-1:].isalnum() or paragraph.text.endswith(",")
    return len(paragraph.text) > PARAGRAPH_LENGTH * (2 if mid_sentence else 1)


def by_turn(result: Result) -> list[Utterance]:
    """The turns, each with those words of its speaker that are nearest to it."""
    words, turns = _words(result), rounded(result.turns)
    turnless = {word.speaker for word in words} - {turn.speaker for turn in turns}
    if turnless:  # their words need a place
        spoken = (Turn(u.start, u.end, u.speaker) for u in by_segment(result) if u.speaker in turnless)
        turns = rounded([*turns, *spoken])

    lanes = by_speaker(turns)
    borders = {
        speaker: [(turn.end + following.start) / 2 for turn, following in pairwise(own)]
        for speaker, own in lanes.items()
    }

    def place(word: _Word) -> tuple[Turn, int]:
        nearest = bisect_right(borders[word.speaker], (word.start + word.end) / 2)
        return lanes[word.speaker][nearest], word.segment

    texts: dict[Turn, list[str]] = {}
    for (turn, _), run in groupby((word for word in words if word.speaker in lanes), key=place):
        texts.setdefault(turn, []).append(one_line("".join(word.text for word in run)))
    return [Utterance(t.start, t.end, t.speaker, join_texts(texts.get(t, []))) for t in turns]


def by_tier(result: Result) -> dict[str, list[Utterance]]:
    """`by_turn` for each speaker, under names that fit on one line and differ."""
    lanes: dict[str, list[Utterance]] = {}
    for turn in by_turn(result):
        lanes.setdefault(turn.speaker, []).append(turn)
    return dict(zip(distinct(map(one_line, lanes)), lanes.values(), strict=True))


def _words(result: Result) -> list[_Word]:
    if result.transcript is None:
        return []
    from diafuse.transcript.words import flatten  # needs NumPy

    words = flatten(result.transcript, result.turns)
    speakers = (word["speaker"] for segment in result.transcript["segments"] for word in segment["words"])
    columns = words.segments.tolist(), words.starts.tolist(), words.ends.tolist(), speakers, words.texts
    return list(map(_Word, *columns, strict=True))
