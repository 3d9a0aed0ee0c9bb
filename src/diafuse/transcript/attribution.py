"""Giving every word a speaker.

Recognisers' word times are often a few tenths of a second out, so the speaker who overlaps a word most is
often the wrong one at the edge of a turn. Here the words are labelled together, by the cheapest path: a word
pays for lying outside its speaker's turns, and a change of speaker pays for breaking a sentence.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple
from unicodedata import category

import numpy as np

from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.result import Result
from diafuse.result.document import WORD_LISTS, Document, main_speaker, records, with_words
from diafuse.result.turns import Lanes, Turn, by_speaker, merged
from diafuse.result.words import Word, words_of
from diafuse.transcript.names import NAME_KEY, is_anonymous, matched
from diafuse.transcript.segments import SENTENCE_END

UNKNOWN = "UNKNOWN"  # the speaker of words beyond the recording, or in one where no speech was found

# What a change of speaker costs, where a word just outside its speaker's turn costs 1.
AT_SEGMENT = 0.3
AT_CLAUSE = 0.8  # after a comma or a pause
IN_SENTENCE = 2.0  # a last word stays with its sentence until it is a second away from that speaker
IN_SYLLABLE = 100.0  # recognisers time Thai by the character, but a syllable has one speaker
UNPUNCTUATED = 0.4  # in text that does not show its sentences

PAUSE = 0.7  # seconds between words that count as a comma
LONGEST_SENTENCE = 60  # words; a longer stretch has lost its punctuation
SHORTEST_WORD = 0.02  # seconds; gives a word of no length something to overlap
COVERED = 0.6  # the share of a word inside a turn that counts as all of it, since neither's edges are exact
ESTIMATED_TRUST = 0.5  # the weight of a word whose time is only an estimate
TIE_BREAK = 0.005  # for each doubling of a turn's length: "Yes." goes to the short turn inside a long one
REACH = 1.0  # seconds from a turn within which a word may be that turn's
ONE_PERSON = 0.75  # the share of a name's words that one speaker must have for the name not to be a room's
MISMATCH = 5.0  # seconds by which a transcript may outlast its recording before that is worth a note
SLACK = 0.1  # seconds by which a whole recording's result may end before its sources do

# What an excerpt keeps. Any other text, such as a summary or a list of alternatives, may be from outside it.
_SEGMENT_KEYS = {"text", "speaker", "words", "language"}
_DOCUMENT_KEYS = {"segments", "text", "language", "task", *WORD_LISTS}

_CLAUSE_END = re.compile(r"[-,;:\u2013\u2014\u3001\uff0c\u060c]\W*$")


class Words(NamedTuple):
    """Words by column. Every array is (words,)."""

    texts: list[str]
    segments: Ints
    starts: Floats
    ends: Floats
    timed: Bools


def attributed(result: Result, document: Document) -> Result:
    """The result with `document`, whose words and segments are given speakers in place."""
    words = words_of(document, result.turns)
    last = _recorded_until(result) + MISMATCH if result.turns else math.inf
    speakers = speakers_of(words, result.turns)
    names = _follow_names(result, document, words, speakers)
    for record, word, speaker in zip(records(document), words, speakers, strict=True):
        record["speaker"] = UNKNOWN if word.start > last else speaker
    for segment in document["segments"]:
        segment["speaker"] = _segment_speaker(segment, result.turns)
    _label_word_segments(document)
    document.pop("speaker_embeddings", None)  # WhisperX's, for the labels that were just replaced

    result = replace(result, transcript=document)
    result = result.rename(names) if names else result
    if is_excerpt(result):
        return _within_span(result)
    if late := [word.end for word in words if word.start > last]:
        end = "the end of the recording" if result.sources else "the end of the last turn"
        note = f"the transcript runs to {max(late):.0f} s, past {end}; words there go to {UNKNOWN}"
        return replace(result, notes=(*result.notes, note))
    return result


def _follow_names(
    result: Result, document: Document, words: Sequence[Word], speakers: list[str]
) -> dict[str, str]:
    """Use the names that subtitles give: correct `speakers` by them, and return names for anonymous ones."""
    given = [segment.pop(NAME_KEY, None) for segment in document["segments"]]
    if not result.turns or not any(given):
        return {}
    names = [given[word.segment] for word in words]
    lanes = Lanes(result.turns)
    people = matched(  # a word far from every turn, as outside an excerpt, says nothing of who is who
        (name, speaker)
        for word, name, speaker in zip(words, names, speakers, strict=True)
        if name and lanes.distance(speaker, word.middle) <= REACH
    )
    sure = {
        name: who for name, (who, share) in people.items() if share >= ONE_PERSON and not is_anonymous(name)
    }
    for index, (word, name) in enumerate(zip(words, names, strict=True)):
        if name in sure and lanes.distance(sure[name], word.middle) <= REACH:
            speakers[index] = sure[name]
    return {
        speaker: name
        for name, (speaker, _) in people.items()
        if is_anonymous(speaker) and not is_anonymous(name) and name not in result.speakers
    }


def speakers_of(listed: Sequence[Word], turns: Sequence[Turn]) -> list[str]:
    """The speaker of each word, going by the turns and the text alone."""
    lanes = by_speaker(merged(turns))
    if not lanes or not listed:
        return [UNKNOWN] * len(listed)
    columns = zip(*((word.segment, word.start, word.end, word.timed) for word in listed), strict=True)
    words = Words([word.text for word in listed], *map(np.array, columns))
    costs = np.column_stack([_misfit(words, own) for own in lanes.values()])
    costs *= np.where(words.timed, 1.0, ESTIMATED_TRUST)[:, None]
    names = list(lanes)
    return [names[index] for index in _cheapest_path(costs, _change_costs(words))]


def _misfit(words: Words, turns: Sequence[Turn]) -> Floats:
    """(words,): how far each word is outside one speaker's turns, from 0 to 1, plus the seconds to them."""
    starts, ends = np.array([(turn.start, turn.end) for turn in turns]).T
    first, last = words.starts, np.maximum(words.ends, words.starts + SHORTEST_WORD)

    edges = np.column_stack([starts, ends]).ravel()
    spoken = np.append(0.0, np.repeat(np.cumsum(ends - starts), 2)[:-1])
    inside = np.interp(last, edges, spoken) - np.interp(first, edges, spoken)

    following = np.searchsorted(ends, first)
    around = np.clip([following - 1, following], 0, len(turns) - 1)  # (2, words)
    gaps = np.maximum(starts[around] - last, first - ends[around])
    nearest = np.choose(gaps.argmin(axis=0), around)
    tie_break = TIE_BREAK * np.log2(1 + (ends - starts)[nearest])
    outside = (1 - inside / (last - first) / COVERED).clip(0)
    misfit: Floats = outside + gaps.min(axis=0).clip(0) + tie_break
    return misfit


def _change_costs(words: Words) -> Floats:
    """(words,): the cost of a new speaker beginning at each word."""
    closes, pauses = _ending_in(SENTENCE_END, words.texts), _ending_in(_CLAUSE_END, words.texts)
    opens = np.append(True, closes[:-1])
    sentence = np.cumsum(opens) - 1
    punctuated = (np.bincount(sentence) <= LONGEST_SENTENCE)[sentence] & (sentence < closes.sum())
    after_comma = np.append(False, pauses[:-1])
    after_pause = np.append(False, words.starts[1:] - words.ends[:-1] > PAUSE)
    opens_segment = np.diff(words.segments, prepend=-1) != 0
    is_last = np.where(punctuated, closes, np.append(opens_segment[1:], True) & ~opens_segment)
    in_syllable = [False, *(_continues(*pair) for pair in pairwise(words.texts))]
    return np.select(
        [
            np.array(in_syllable),
            opens,
            is_last & ~(opens_segment & after_pause),
            opens_segment,
            ~punctuated,
            after_comma | after_pause,
        ],
        [IN_SYLLABLE, 0.0, IN_SENTENCE, AT_SEGMENT, UNPUNCTUATED, AT_CLAUSE],
        IN_SENTENCE,
    )


def _ending_in(mark: re.Pattern[str], texts: Sequence[str]) -> Bools:
    known = {text: bool(mark.search(text[-8:])) for text in set(texts)}
    return np.array([known[text] for text in texts])


def _continues(last: str, text: str) -> bool:
    """Whether `text` begins with a combining mark or a trailing vowel, or `last` ends in a leading vowel."""
    if text.isascii() or not last:
        return False
    return (
        category(text[0]) in ("Mn", "Mc")
        or text[0] in "\u0e30\u0e32\u0e33"
        or "\u0e40" <= last[-1] <= "\u0e44"
    )


def _cheapest_path(costs: Floats, changes: Floats) -> list[int]:
    """Viterbi over (words, speakers) costs, where any change of speaker at word i costs `changes[i]`.

    As all changes cost alike, no matrix of transitions is needed, and time is linear in the speakers.
    """
    totals, total = [], [0.0] * costs.shape[1]
    for row, change in zip(costs.tolist(), changes.tolist(), strict=True):  # NumPy is slower on rows so short
        changed = min(total) + change
        total = [(stay if stay < changed else changed) + cost for stay, cost in zip(total, row)]  # noqa: B905
        totals.append(total)
    path = [total.index(min(total))]
    for total, change in zip(totals[-2::-1], changes.tolist()[::-1], strict=False):
        lowest = min(total)
        path.append(path[-1] if total[path[-1]] <= lowest + change else total.index(lowest))
    return path[::-1]


def _recorded_until(result: Result) -> float:
    """Where the recording ends; or, as for RTTM, the last turn."""
    ends = [source.offset + source.duration for source in result.sources]
    return max([*ends, result.end, *(turn.end for turn in result.turns)])


def is_excerpt(result: Result) -> bool:
    """Whether a time range left part of the recording out."""
    first = min((source.offset for source in result.sources), default=0.0)
    ends = (s.offset + s.duration * (1 - abs(s.drift_ppm) / 1e6) for s in result.sources)
    return result.start > max(first, 0) or 0 < result.end < max(ends, default=0.0) - SLACK


def _within_span(result: Result) -> Result:
    """The result without the words outside its span, and without the other keys that could repeat them."""
    assert result.transcript is not None
    end = result.end or math.inf
    inside = [word for word in result.words if result.start <= word.middle <= end]
    if len(inside) == len(result.words):
        return result
    document = with_words(result.transcript, result.words, inside)
    whole = {segment["text"] for segment in result.transcript["segments"]}
    segments = [
        segment if segment["text"] in whole else _plain(segment, _SEGMENT_KEYS)
        for segment in document["segments"]
        if segment["words"]
    ]
    for segment in segments:
        segment |= {"start": max(segment["start"], result.start), "end": min(segment["end"], end)}
    notes = () if inside else (f"the transcript has no words from {result.start:g} to {end:g} s",)
    document = _plain(document | {"segments": segments}, _DOCUMENT_KEYS)
    return replace(result, transcript=document, notes=(*result.notes, *notes))


def _plain(record: dict[str, Any], known: set[str]) -> dict[str, Any]:
    """A record with only its `known` keys and its numbers."""
    return {k: value for k, value in record.items() if k in known or not isinstance(value, str | list | dict)}


def _segment_speaker(segment: dict[str, Any], turns: Sequence[Turn]) -> str:
    """Who says most of a segment's words; for an empty segment, whose turn is nearest."""
    if segment["words"]:
        return main_speaker(segment["words"])
    start, end = segment["start"], segment["end"]
    return min(turns, key=lambda t: max(t.start - end, start - t.end)).speaker if turns else UNKNOWN


def _label_word_segments(document: Document) -> None:
    """WhisperX lists all the words a second time. Rebuild that list, with any keys that only it had."""
    if "word_segments" in document:
        words = list(records(document))
        old = document["word_segments"]
        if not (isinstance(old, list) and len(old) == len(words) and all(isinstance(w, dict) for w in old)):
            old = [{}] * len(words)
        document["word_segments"] = [before | word for before, word in zip(old, words, strict=True)]
