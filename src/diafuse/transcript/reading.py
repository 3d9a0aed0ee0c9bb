"""Reading what recognisers and subtitle editors write, as a document in WhisperX's layout."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import Struct

from diafuse.errors import InputError
from diafuse.files import AnyPath, read_text
from diafuse.result import jsontext
from diafuse.result.document import Document, records
from diafuse.result.jsontext import Seconds
from diafuse.result.text import split_words
from diafuse.result.words import has_times
from diafuse.transcript import services, whisper
from diafuse.transcript.cues import are_cues, read_cues
from diafuse.transcript.segments import Record

TOLERANCE = 0.5  # seconds by which the middle of a word may lie outside its segment


class _Word(Struct):
    word: str | None = None
    text: str | None = None  # what whisper-timestamped calls it
    start: Seconds | None = None
    end: Seconds | None = None


class _Segment(Struct):
    start: Seconds
    end: Seconds
    text: str
    words: list[_Word] | None = None


class _Whisper(Struct):
    segments: list[_Segment]


def read_transcript(source: AnyPath | Mapping[str, Any] | Iterable[Any]) -> Document:
    """A new document from a file or a recogniser's objects. Every segment has `words`; unknown keys stay."""
    if not isinstance(source, str | PathLike):
        try:
            text = json.dumps(source, default=_plain, skipkeys=True)
        except (TypeError, ValueError) as error:
            raise InputError(f"transcript: {error}") from None
        return _from_json(text, "transcript")
    path = Path(source)
    text = _whisper_cpp_text(path) or read_text(path)
    if path.suffix.lower() == ".json" or re.match(r"\s*(\{|\[\s*[{\]])", text):
        return _from_json(text, path)
    if are_cues(text) or (path.suffix.lower() == ".srt" and not text.strip()):
        return _normalised({"segments": read_cues(text, path)}, path)
    raise InputError(f"{path}: not a transcript with times: expected a recogniser's JSON, SRT or WebVTT")


def _whisper_cpp_text(path: Path) -> str | None:
    """whisper.cpp writes UTF-8, but ends tokens within characters. Keep those bytes for its reader."""
    with suppress(OSError):
        if path.is_file() and re.search(rb'"transcription"\s*:\s*\[', data := path.read_bytes()):
            return data.decode("utf-8-sig", "surrogateescape")
    return None


def _plain(value: Any) -> Any:
    """JSON values for what recognisers return: dataclasses, models, NumPy numbers, generators of segments."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return dict(value) if isinstance(value, Mapping) else list(value)


def _from_json(text: str, path: str | Path) -> Document:
    document = jsontext.parse(text, path)
    if isinstance(document, list):
        document = {"chunks" if "timestamp" in _first(document) else "segments": document}
    if isinstance(document, dict) and document.get("format") == "diafuse":
        from_result = document.get("transcript")
        document = from_result if isinstance(from_result, dict) else None
    if not isinstance(document, dict) or not (layout := _layout(document)):
        raise InputError(
            f'{path}: not a transcript with times: expected "segments", or the JSON of whisper.cpp, '
            "Transformers, Deepgram, AssemblyAI, Amazon, Google or Azure"
        )
    maker, read = layout
    try:
        document = read(document)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: cannot be read as {maker}'s transcript: {cause}") from None
    return _normalised(document, path)


def _layout(document: Record) -> tuple[str, Callable[[Record], Record]] | None:
    """Whose layout a document has, and its reader."""
    match document:
        case {"segments": list()}:
            return "Whisper", dict
        case {"transcription": list()}:
            return "whisper.cpp", whisper.whisper_cpp
        case {"chunks": list()}:
            return "Transformers", whisper.transformers
        case {"results": {"channels": list()}}:
            return "Deepgram", services.deepgram
        case {"results": {"items": list()} | {"channel_labels": dict()}}:
            return "Amazon", services.amazon
        case {"results": list() | dict()} | {"response": {"results": _}}:
            return "Google", services.google
        case {"recognizedPhrases": list()}:
            return "Azure", services.azure_batch
        case {"phrases": list()}:
            return "Azure", services.azure_fast
    parts = (_first(document.get(key)) for key in ("words", "utterances", "sentences", "paragraphs"))
    match next(filter(None, parts), None):
        case {"text": str(), "start": int(), "end": int(), "confidence": _}:
            return "AssemblyAI", services.assemblyai
    return ("OpenAI", whisper.word_list) if isinstance(document.get("words"), list) else None


def _first(records: Any) -> Record:
    return records[0] if isinstance(records, list) and records and isinstance(records[0], dict) else {}


def _normalised(document: Document, path: str | Path) -> Document:
    """Check the fields that diafuse uses, make numbers of their times, and give every segment its words."""
    checked = jsontext.convert(document, _Whisper, path, strict=False)
    for segment, known in zip(document["segments"], checked.segments, strict=True):
        segment.update(start=known.start, end=known.end)
        for word, seen in zip(segment.get("words") or [], known.words or [], strict=True):
            word["word"] = seen.word or seen.text or ""
            word.update({key: getattr(seen, key) for key in ("start", "end") if key in word})
        if not known.words:
            segment["words"] = [{"word": word.strip()} for word in split_words(known.text)]
        _check_word_times(segment)
    _place_loose_words(document, path)
    return document


def _check_word_times(segment: Record) -> None:
    """Forget word times that lie outside their segment, as whisper.cpp's do after it has cut out silence.

    If the first or the last word is outside, all are on another clock, even those that happen to fall inside.
    """
    timed = list(filter(has_times, segment["words"]))
    start, end = segment["start"], segment["end"]
    if timed and end <= start:  # here it is the segment that has no times
        segment.update(start=min(w["start"] for w in timed), end=max(w["end"] for w in timed))
        return
    outside = [not start - TOLERANCE <= (w["start"] + w["end"]) / 2 <= end + TOLERANCE for w in timed]
    for word, is_outside in zip(timed, outside, strict=True):
        if is_outside or outside[0] or outside[-1]:
            del word["start"], word["end"]


def _place_loose_words(document: Document, path: str | Path) -> None:
    """OpenAI's API lists timed words beside the segments: give each to the segment that it lies in."""
    segments, loose = document["segments"], document.get("words")
    if not isinstance(loose, list) or any("start" in word for word in records(document)):
        return
    if not segments or not all(isinstance(word, dict) and "start" in word for word in loose):
        return
    index = 0
    placed: list[list[Any]] = [[] for _ in segments]
    for word, seen in zip(loose, jsontext.convert(loose, list[_Word], path), strict=True):
        middle = ((seen.start or 0) + (seen.end or 0)) / 2
        while index + 1 < len(segments) and middle >= segments[index + 1]["start"]:
            index += 1
        placed[index].append(word | {"word": seen.word or seen.text or ""})
    for segment, words in zip(segments, placed, strict=True):
        segment["words"] = words or segment["words"]
