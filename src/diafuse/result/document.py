"""A transcript as it is stored: JSON values in WhisperX's layout, with whatever else it came with.

::

    {"segments": [{"start": 0.5, "end": 2.1, "text": "Shall we start?", "speaker": "Ann",
                   "words": [{"word": "Shall", "start": 0.5, "end": 0.7, "speaker": "Ann"}, ...]}, ...]}

Words may lack times. `words.words_of` reads typed words from a document, and this module writes them back.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from diafuse.result.text import join_words, split_words
from diafuse.result.turns import thousandths
from diafuse.result.words import Record, Span, Word, span

type Document = dict[str, Any]

WORD_LISTS = ("word_segments", "words")  # where WhisperX and OpenAI's API list all the words a second time


def records(document: Record) -> Iterator[dict[str, Any]]:
    """Every word's record, in order."""
    return chain.from_iterable(segment["words"] for segment in document["segments"])


def main_speaker(words: Iterable[Record]) -> str:
    """Who says most of the words; of two, the first."""
    speakers: list[str] = [word["speaker"] for word in words]
    return max(dict.fromkeys(speakers), key=speakers.count)


def renamed(document: Document, names: Mapping[str, str]) -> Document:
    """A copy with other speaker names."""

    def rename(item: Record) -> dict[str, Any]:
        return {**item, "speaker": names.get(item["speaker"], item["speaker"])}

    segments = [rename(s) | {"words": list(map(rename, s["words"]))} for s in document["segments"]]
    for segment in segments:
        if len({word["speaker"] for word in segment["words"]}) > 1:  # a merge may change the majority
            segment["speaker"] = main_speaker(segment["words"])
    lists = {
        key: [
            rename(word) if isinstance(word, dict) and "speaker" in word else word for word in document[key]
        ]
        for key in WORD_LISTS
        if isinstance(document.get(key), list)
    }
    return document | lists | {"segments": segments}


def with_words(document: Document, old: Sequence[Word], new: Sequence[Word]) -> Document:
    """A copy in which the document's words, `old`, are replaced by `new`, with times and spelling in full."""
    before, after = _by_segment(old), _by_segment(new)
    segments = [
        _rewritten(segment, before.get(index, []), after[index]) if index in after else segment
        for index, segment in enumerate(document["segments"])
        if index in after or index not in before
    ]
    return with_segments(document, segments)


def with_segments(document: Document, segments: list[dict[str, Any]]) -> Document:
    """A copy with other segments, in which the top level's copies of the words and the text follow them."""
    new = document | {"segments": segments}
    new |= {key: list(records(new)) for key in WORD_LISTS if isinstance(document.get(key), list)}
    texts = [segment["text"].strip() for segment in segments]
    if isinstance(new.get("text"), str) and texts != [s["text"].strip() for s in document["segments"]]:
        new["text"] = " ".join(filter(None, texts))
    return new


def document_of(segments: Iterable[Sequence[Word]], language: str | None = None) -> Document:
    """A new document, in order of start. A word's space may come before it, as Whisper has it, or after."""
    spoken = ([word for word in words if word.text.strip()] for words in segments)
    written = []
    for words in sorted(filter(None, spoken), key=span):
        texts = [word.text for word in words]
        text = "".join(texts) if any(text != text.strip() for text in texts) else join_words(texts)
        written.append(segment_of(words, " ".join(text.split()), span(words)))
    return ({"language": language} if language else {}) | {"segments": written}


def segment_of(words: Sequence[Word], text: str, times: Span) -> dict[str, Any]:
    """A new segment's record."""
    own = list(map(_record, words))
    return {"start": times[0], "end": times[1], "text": text, "speaker": main_speaker(own), "words": own}


def typed_words(text: str, like: Word, times: Span) -> list[Word]:
    """The words of a text, with the speaker and segment of `like`, in equal parts of `times`."""
    texts, (start, end) = split_words(text), times
    edges = [thousandths(start + (end - start) * i / (len(texts) or 1)) for i in range(len(texts) + 1)]
    blank = replace(like, confidence=None, timed=False, record=None)
    return [replace(blank, text=text, start=edges[i], end=edges[i + 1]) for i, text in enumerate(texts)]


def _by_segment(words: Iterable[Word]) -> dict[int, list[Word]]:
    groups: dict[int, list[Word]] = {}
    for word in words:
        groups.setdefault(word.segment, []).append(word)
    return groups


def _rewritten(segment: Record, old: Sequence[Word], new: Sequence[Word]) -> dict[str, Any]:
    own = list(map(_record, new))
    changed = {**segment, "speaker": main_speaker(own), "words": own}
    text = "".join(word.text for word in new).rstrip()
    if text != segment["text"].strip():
        changed["text"] = " " * segment["text"].startswith(" ") + text
        changed.pop("tokens", None)  # they still spell the old text
    if len(new) < len(old):
        changed["start"], changed["end"] = span(new)
    return changed


def _record(word: Word) -> dict[str, Any]:
    record = dict(word.record or {"word": ""})
    if record["word"].strip() != word.text.strip():
        record["word"] = " " * record["word"].startswith(" ") + word.text.strip()
    record["start"], record["end"], record["speaker"] = word.start, word.end, word.speaker
    if word.record is None and word.confidence is not None:
        record["score"] = word.confidence
    if not word.timed:
        record["estimated"] = True
    return record
