"""Giving every word a speaker.

Recognisers' word times are often a few tenths of a second out, so the speaker who overlaps a word most is
often the wrong one at the edge of a turn. Here the words are labelled together, by the cheapest path: a word
pays for lying outside its speaker's turns, and a change of speaker pays for breaking a sentence.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from diafuse.dsp.units import Bools, Floats
from diafuse.result import Result
from diafuse.result.turns import Turn, by_speaker, merged
from diafuse.transcript.document import Document
from diafuse.transcript.words import Words, flatten

UNKNOWN = "UNKNOWN"  # the speaker of words in audio that was not diarized, or where no speech was found

# What a change of speaker costs, where a word just outside its speaker's turn costs 1.
AT_SEGMENT = 0.3
AT_CLAUSE = 0.8  # after a comma or a pause
IN_SENTENCE = 2.0  # a last word stays with its sentence until it is a second away from that speaker
UNPUNCTUATED = 0.4  # in text that does not show its sentences

PAUSE = 0.7  # seconds between words that count as a comma
LONGEST_SENTENCE = 60  # words; a longer stretch has lost its punctuation
SHORTEST_WORD = 0.02  # seconds; gives a word of no length something to overlap
COVERED = 0.6  # the share of a word inside a turn that counts as all of it, since neither's edges are exact
ESTIMATED_TRUST = 0.5  # the weight of a word whose time is only an estimate
TIE_BREAK = 0.005  # for each doubling of a turn's length: "Yes." goes to the short turn inside a long one
MISMATCH = 5.0  # seconds by which a transcript may outlast its recording before that is worth a note

_SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964]\W*$")
_CLAUSE_END = re.compile(r"[-,;:\u2013\u2014\u3001\uff0c\u060c]\W*$")


def attributed(result: Result, document: Document) -> Result:
    """The result with `document`, whose words and segments are given speakers in place."""
    words = flatten(document, result.turns)
    speakers = _speakers(words, result.turns)
    for index in np.flatnonzero(_left_out(words, result)):
        speakers[index] = UNKNOWN

    labels = iter(speakers)
    for segment in document["segments"]:
        for word in segment["words"]:
            word["speaker"] = next(labels)
        segment["speaker"] = _main_speaker(segment, result.turns)
    _label_word_segments(document)
    document.pop("speaker_embeddings", None)  # WhisperX's, for the labels that were just replaced

    notes = result.notes
    if result.sources and len(words.texts) and words.starts.max() > _recorded_until(result) + MISMATCH:
        notes = (*notes, f"the transcript runs to {words.ends.max():.0f} s, past the end of the recording")
    return replace(result, transcript=document, notes=notes)


def _speakers(words: Words, turns: Sequence[Turn]) -> list[str]:
    lanes = by_speaker(merged(turns))
    if not lanes or not words.texts:
        return [UNKNOWN] * len(words.texts)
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
    closes = np.array([bool(_SENTENCE_END.search(text[-8:])) for text in words.texts])
    opens = np.append(True, closes[:-1])
    sentence = np.cumsum(opens) - 1
    punctuated = (np.bincount(sentence) <= LONGEST_SENTENCE)[sentence] & (sentence < closes.sum())
    after_comma = np.array([False, *(bool(_CLAUSE_END.search(text[-8:])) for text in words.texts[:-1])])
    after_pause = np.append(False, words.starts[1:] - words.ends[:-1] > PAUSE)
    opens_segment = np.diff(words.segments, prepend=-1) != 0
    is_last = np.where(punctuated, closes, np.append(opens_segment[1:], True) & ~opens_segment)
    return np.select(
        [
            opens,
            is_last & ~(opens_segment & after_pause),
            opens_segment,
            ~punctuated,
            after_comma | after_pause,
        ],
        [0.0, IN_SENTENCE, AT_SEGMENT, UNPUNCTUATED, AT_CLAUSE],
        IN_SENTENCE,
    )


def _cheapest_path(costs: Floats, changes: Floats) -> list[int]:
    """Viterbi over (words, speakers) costs, where any change of speaker at word i costs `changes[i]`.

    As all changes cost alike, no matrix of transitions is needed, and time is linear in the speakers.
    """
    totals = np.empty_like(costs)
    total = np.zeros(costs.shape[1])
    for index, change in enumerate(changes.tolist()):
        total = totals[index] = np.minimum(total, total.min() + change) + costs[index]
    best, lowest = totals.argmin(axis=1).tolist(), totals.min(axis=1).tolist()
    path = best[-1:]
    for index in range(len(costs) - 2, -1, -1):
        stays = totals[index, path[-1]] <= lowest[index] + changes[index + 1]
        path.append(path[-1] if stays else best[index])
    return path[::-1]


def _recorded_until(result: Result) -> float:
    return max((source.offset + source.duration for source in result.sources), default=result.end)


def _left_out(words: Words, result: Result) -> Bools:
    """(words,): whether each lies in a part of the recording that a time range left out."""
    before = (words.ends < result.start) & (result.start > 0)
    after = (words.starts > result.end) & (result.end < _recorded_until(result) - 1)
    return before | after


def _main_speaker(segment: dict[str, Any], turns: Sequence[Turn]) -> str:
    """Who says most of a segment's words; for an empty segment, whose turn is nearest."""
    speakers: list[str] = [word["speaker"] for word in segment["words"]]
    if speakers:
        return max(dict.fromkeys(speakers), key=speakers.count)
    start, end = segment["start"], segment["end"]
    return min(turns, key=lambda t: max(t.start - end, start - t.end)).speaker if turns else UNKNOWN


def _label_word_segments(document: Document) -> None:
    """WhisperX lists all the words a second time. Rebuild that list, with any keys that only it had."""
    if "word_segments" in document:
        words = [word for segment in document["segments"] for word in segment["words"]]
        old = document["word_segments"]
        if not (isinstance(old, list) and len(old) == len(words) and all(isinstance(w, dict) for w in old)):
            old = [{}] * len(words)
        document["word_segments"] = [before | word for before, word in zip(old, words, strict=True)]
