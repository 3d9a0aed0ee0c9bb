"""Who said what, in the shapes that formats need: by segment, by paragraph and by turn."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

from diafuse.result import Result
from diafuse.result.text import join_texts, one_line
from diafuse.result.turns import Lanes, Turn, by_speaker, distinct, rounded
from diafuse.result.words import Word

PARAGRAPH_PAUSE = 3.0  # seconds of silence that start a new paragraph
PARAGRAPH_LENGTH = 600  # characters after which a new sentence starts one


@dataclass(frozen=True, slots=True)
class Utterance:
    """Text on one line from one speaker, with times to the millisecond."""

    start: float
    end: float
    speaker: str
    text: str


def by_segment(result: Result) -> list[Utterance]:
    """The transcript's segments, in order of start; without one, the turns.

    A segment is cut where the speaker changes, and where a turn was split.
    """
    if result.transcript is None:
        return by_turn(result)
    segments = result.transcript["segments"]
    splits = {
        speaker: [turn.end for turn, following in pairwise(own) if turn.end == following.start]
        for speaker, own in by_speaker(result.turns).items()
    }

    def part(word: Word) -> tuple[str, int]:
        times = splits.get(word.speaker)
        return word.speaker, bisect_right(times, word.middle) if times else 0

    utterances = []
    for index, own in groupby(result.words, key=lambda word: word.segment):
        runs = [list(run) for _, run in groupby(own, key=part)]
        for run in runs:
            start = max(segments[index]["start"] if run is runs[0] else run[0].start, 0)
            end = segments[index]["end"] if run is runs[-1] else run[-1].end
            if text := _text(run):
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
    words, turns = result.words, rounded(result.turns, keep_splits=True)
    turnless = {word.speaker for word in words} - {turn.speaker for turn in turns}
    if turnless:  # their words need a place
        spoken = (Turn(u.start, u.end, u.speaker) for u in by_segment(result) if u.speaker in turnless)
        turns = rounded([*turns, *spoken], keep_splits=True)

    lanes = Lanes(turns)
    texts: dict[Turn | None, list[str]] = {}
    for (turn, _), run in groupby(words, key=lambda w: (lanes.nearest(w.speaker, w.middle), w.segment)):
        texts.setdefault(turn, []).append(_text(run))
    return [Utterance(t.start, t.end, t.speaker, join_texts(texts.get(t, []))) for t in turns]


def by_tier(result: Result) -> dict[str, list[Utterance]]:
    """`by_turn` for each speaker, under names that fit on one line and differ."""
    lanes: dict[str, list[Utterance]] = {}
    for turn in by_turn(result):
        lanes.setdefault(turn.speaker, []).append(turn)
    return dict(zip(distinct(map(one_line, lanes)), lanes.values(), strict=True))


def _text(words: Iterable[Word]) -> str:
    return one_line("".join(word.text for word in words))
