"""A transcript as diafuse holds it: a JSON document in WhisperX's layout, with whatever else it came with.

::

    {"segments": [{"start": 0.5, "end": 2.1, "text": "Shall we start?", "speaker": "Ann",
                   "words": [{"word": "Shall", "start": 0.5, "end": 0.7, "speaker": "Ann"}, ...]}, ...]}

Words may lack times. An optional `word_segments` repeats all the words in one list.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from diafuse.files import AnyPath
from diafuse.result import jsontext

type Document = dict[str, Any]

# Recognisers do give a first word a slightly negative start.
type Seconds = Annotated[float, Meta(gt=-60, lt=1e9)]
type Name = Annotated[str, Meta(pattern=r"\S")]

WORD_JOINER = "\u2060"  # invisible; keeps text in SRT from being taken for markup

# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\w\s]*[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+")
_UNSPACED_END = re.compile(rf"[{_UNSPACED}\u3000-\u303f\uff00-\uffef]")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


class _Word(Struct):
    word: str
    speaker: Name
    start: Seconds | None = None
    end: Seconds | None = None


class _Segment(Struct):
    start: Seconds
    end: Seconds
    text: str
    speaker: Name
    words: list[_Word]


class _Transcript(Struct):
    segments: list[_Segment]
    word_segments: list[_Word] = []


class _Holder(Struct):
    transcript: _Transcript


def split_words(text: str) -> list[str]:
    """The words of a text, each with its punctuation."""
    return _WORD.findall(text)


def word_starts(text: str) -> list[int]:
    """Where each of `split_words(text)` begins."""
    return [match.start() for match in _WORD.finditer(text)]


def join_texts(texts: Iterable[str]) -> str:
    """Stretches of text as one, with a space between them where the script has spaces."""
    return "".join(text if _UNSPACED_END.match(text[-1]) else f"{text} " for text in texts if text).rstrip()


def one_line(text: str) -> str:
    """Text without line breaks, tabs or control characters, which would break most formats."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def check_labelled(document: Document, path: AnyPath) -> None:
    """Raise unless the transcript of a saved result has the layout above."""
    jsontext.convert({"transcript": document}, _Holder, path)


def speakers(document: Document) -> set[str]:
    """Everyone who says a word."""
    return {word["speaker"] for segment in document["segments"] for word in segment["words"]}


def renamed(document: Document, names: Mapping[str, str]) -> Document:
    """A copy with other speaker names."""

    def rename(item: dict[str, Any]) -> dict[str, Any]:
        return item | {"speaker": names.get(item["speaker"], item["speaker"])}

    segments = [rename(s) | {"words": list(map(rename, s["words"]))} for s in document["segments"]]
    if "word_segments" in document:
        document = document | {"word_segments": list(map(rename, document["word_segments"]))}
    return document | {"segments": segments}
