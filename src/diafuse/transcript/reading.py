"""Reading what recognisers and subtitle editors write, as a document in WhisperX's layout."""

import dataclasses
import html
import json
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from diafuse.errors import InputError
from diafuse.files import AnyPath, read_text
from diafuse.result import jsontext
from diafuse.result.document import Document
from diafuse.result.jsontext import Seconds
from diafuse.result.text import WORD_JOINER, split_words

_CLOCK = r"(?:(\d{1,5}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d+))?"
_TIMING = re.compile(rf"{_CLOCK}\s*-->\s*{_CLOCK}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\W*\d+:\d+.*(?:->|\u2192|[\u2013\u2014]>)")
_VTT_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang)(?:[.\s][^<>]*)?>|<[\d:.]+>")
_SRT_TAG = re.compile(r"</?(?:[ibu]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)
_OLD_SPEAKER = re.compile(r"^\[[^][]+\]:\s")  # as WhisperX and diafuse write it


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


class _Offsets(Struct):
    start: float = field(name="from")  # milliseconds
    end: float = field(name="to")


class _Token(Struct):
    text: str
    offsets: _Offsets | None = None


class _CppSegment(Struct):
    text: str
    offsets: _Offsets
    tokens: list[_Token] = []


class _WhisperCpp(Struct):
    transcription: list[_CppSegment]


def read_transcript(source: AnyPath | Mapping[str, Any] | Iterable[Any]) -> Document:
    """A new document from a file or a recogniser's objects. Every segment has `words`; unknown keys stay."""
    if not isinstance(source, str | PathLike):
        try:
            text = json.dumps(source, default=_plain, skipkeys=True)
        except (TypeError, ValueError) as error:
            raise InputError(f"transcript: {error}") from None
        return _from_json(text, "transcript")
    path = Path(source)
    text = read_text(path)
    if path.suffix.lower() == ".json" or re.match(r"\s*(\{|\[\s*[{\]])", text):
        return _from_json(text, path)
    if "-->" in text or text.startswith("WEBVTT") or (path.suffix.lower() == ".srt" and not text.strip()):
        return _normalised({"segments": _cues(text, path)}, path)
    raise InputError(f"{path}: not a transcript with times: expected Whisper's JSON, SRT or WebVTT")


def _plain(value: Any) -> Any:
    """JSON values for what recognisers return: dataclasses, NumPy numbers and generators of segments."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)


def _from_json(text: str, path: str | Path) -> Document:
    document = jsontext.parse(text, path)
    if isinstance(document, list):
        document = {"segments": document}
    if isinstance(document, dict) and document.get("format") == "diafuse":
        document = document.get("transcript")
    if not isinstance(document, dict) or not {"segments", "transcription"} & document.keys():
        raise InputError(f'{path}: not a transcript: expected "segments", or whisper.cpp\'s "transcription"')
    return _normalised(document if "segments" in document else _from_whisper_cpp(document, path), path)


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
    _place_loose_words(document, path)
    return document


def _place_loose_words(document: Document, path: str | Path) -> None:
    """OpenAI's API lists timed words beside the segments: give each to the segment that it lies in."""
    segments, loose = document["segments"], document.get("words")
    if not isinstance(loose, list) or any("start" in word for s in segments for word in s["words"]):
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


def _from_whisper_cpp(document: Document, path: str | Path) -> Document:
    checked = jsontext.convert(document, _WhisperCpp, path, strict=False)
    segments = [
        segment | _span(known.offsets) | {"words": _join_tokens(known.tokens)}
        for segment, known in zip(document.pop("transcription"), checked.transcription, strict=True)
    ]
    return document | {"segments": segments}


def _span(offsets: _Offsets) -> dict[str, float]:
    return {"start": offsets.start / 1000, "end": offsets.end / 1000}


def _join_tokens(tokens: list[_Token]) -> list[dict[str, Any]]:
    """Words from the timed pieces that `--output-json-full` lists; a piece with a space begins a word."""
    words: list[dict[str, Any]] = []
    for token in tokens:
        if token.text.startswith(("[_", "<|")):  # the model's own marks, such as [_BEG_]
            continue
        span = _span(token.offsets) if token.offsets and 0 <= token.offsets.start <= token.offsets.end else {}
        if not words or len(split_words(words[-1]["word"] + token.text + "x")) > 1:
            words.append({"word": token.text} | span)
        else:
            words[-1]["word"] += token.text
            if span and token.text.isalnum():  # a full stop is timed into the pause after it
                words[-1]["end"] = span["end"]
    return words


def _cues(text: str, path: Path) -> list[dict[str, Any]]:
    """The cues of SRT or WebVTT, without their markup."""
    is_vtt = text.lstrip().startswith("WEBVTT")
    lines = [line.strip() for line in text.replace("\ufeff", "").split("\n")]
    cues: list[tuple[re.Match[str], list[str]]] = []
    in_cue = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if timing := _TIMING.fullmatch(line):
            cues.append((timing, []))
            in_cue = True
        elif _BROKEN_TIMING.match(line):
            raise InputError(
                f"{path}: line {number}: expected times like 00:01:02,500 --> 00:01:04,000, not {line[:60]!r}"
            )
        elif not line:
            # After a blank line WebVTT has notes and cue names, but in SRT the text may go on.
            in_cue = in_cue and not (is_vtt and cues[-1][1])
        elif in_cue and not (line.isdigit() and _TIMING.fullmatch(following)):
            cues[-1][1].append(line)

    segments = []
    for timing, payload in cues:
        said = " ".join(payload)
        said = html.unescape(_VTT_TAG.sub("", said)) if is_vtt else _SRT_TAG.sub("", said)
        said = _OLD_SPEAKER.sub("", said).replace(WORD_JOINER, "")
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        segments.append({"start": start, "end": end, "text": " ".join(said.split())})
    return segments


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return float(f"{int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction or 0}")
