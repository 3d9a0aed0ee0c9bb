"""What the readers of corrected files share: from who said what when, to a result."""

import re
from collections.abc import Iterable
from pathlib import Path

from diafuse.errors import InputError
from diafuse.result import Result
from diafuse.result.text import one_line, split_words
from diafuse.result.turns import LATEST_TIME, Turn, joined
from diafuse.result.words import SHORTEST_SPAN
from diafuse.transcript.cues import seconds
from diafuse.transcript.utterances import Utterance

_TIME = re.compile(r"(?:\d{1,5}:){0,2}(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_OWN_ENDING = re.compile(r"\.(?:labels|audacity|nvivo|maxqda|reaper|seglst)$", re.IGNORECASE)


def entry(start: str | float, end: str | float, speaker: str, text: str, where: str) -> Utterance:
    """One turn and its words, checked. `where` names the file and the place in it."""
    first, last = read_time(start, where), read_time(end, where)
    if last < first:
        raise InputError(f"{where}: the end, {end}, is before the start, {start}")
    if not one_line(speaker):
        raise InputError(f"{where}: no speaker is named")
    return Utterance(first, last, one_line(speaker), one_line(text))


def read_time(value: str | float, where: str) -> float:
    """Seconds, from a number or from a text such as 62.5 or 1:02,5."""
    if isinstance(value, str):
        time = seconds(value.strip()) if _TIME.fullmatch(value.strip()) else -1
    else:
        time = value
    if not 0 <= time < LATEST_TIME:
        raise InputError(f"{where}: expected a time like 62.5 or 0:01:02.5, not {str(value)[:40]!r}")
    return time


def result_of(
    entries: Iterable[Utterance], path: Path, notes: Iterable[str] = (), end: float = 0.0
) -> Result:
    """A turn for each entry, and a segment for each that has words. Word times will be estimates."""
    turns, segments = [], []
    for said in sorted(entries, key=lambda said: said.start):
        last = (
            max(said.end, round(said.start + SHORTEST_SPAN, 3))
            if said.text and said.end == said.start
            else said.end
        )
        turns.append(Turn(said.start, last, said.speaker))
        if said.text:
            words = [{"word": text.strip(), "speaker": said.speaker} for text in split_words(said.text)]
            segments.append(
                {"start": said.start, "end": last, "text": said.text, "speaker": said.speaker, "words": words}
            )
    return Result(
        tuple(joined(turns)),
        _OWN_ENDING.sub("", path.stem),
        end=max([end, *(turn.end for turn in turns)]),
        notes=tuple(notes),
        transcript={"segments": segments} if segments else None,
    )


def is_sentence(text: str) -> bool:
    """Whether a text that stands alone is something said, and not a speaker's name."""
    return len(text.split()) > 4 or bool(re.search(r"(?:[a-z]{2}\.|[!?\u3002\uff01\uff1f])$", text))
