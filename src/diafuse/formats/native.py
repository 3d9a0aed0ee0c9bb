"""diafuse's own JSON, which holds the whole result. Version 1 must open in every later release."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.formats.sources import beside, checksum
from diafuse.result import Result, jsontext
from diafuse.result.jsontext import Seconds
from diafuse.result.turns import LATEST_TIME, Turn, in_order
from diafuse.transcript.corrections import checksums, reconciled

FORMAT = "diafuse"
VERSION = 1

type _Name = Annotated[str, Meta(pattern=r"\S")]


class _Word(Struct, gc=False):
    word: str
    speaker: _Name
    start: Seconds | None = None
    end: Seconds | None = None


class _Segment(Struct):
    start: Seconds
    end: Seconds
    text: str
    speaker: _Name
    words: list[_Word] = []


class _Transcript(Struct):
    segments: list[_Segment]
    word_segments: list[_Word] = []


class _Rest(Struct):
    """What `Result`'s own types leave unchecked."""

    transcript: _Transcript | None = None
    checksums: dict[str, int] = {}


def to_dict(result: Result) -> dict[str, Any]:
    """The result as JSON values, with the short fields first."""
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    values |= {
        "sources": [asdict(source) | {"checksum": checksum(source)} for source in result.sources],
        "channels": [asdict(channel) for channel in result.channels],
        "weights": dict(result.weights),
        "weight_history": [dict(weights) for weights in result.weight_history],
        "embeddings": dict(result.embeddings),
        "turns": list(map(_turn, result.turns)),
        "suggestions": dict(result.suggestions),
    }
    if not result.suggestions:
        del values["suggestions"]
    if result.transcript is not None:
        values["checksums"] = checksums(result)
    long = {key: values.pop(key) for key in ("turns", "embeddings", "transcript")}
    return {"format": FORMAT, "version": VERSION} | values | long


def _turn(turn: Turn) -> dict[str, Any]:
    record = {"start": turn.start, "end": turn.end, "speaker": turn.speaker}
    return record if turn.confidence is None else record | {"confidence": turn.confidence}


def dumps(result: Result) -> str:
    return jsontext.dumps(to_dict(result))


def parse(text: str, path: AnyPath) -> Result:
    """Read a result back. Keys that this release does not know are ignored."""
    data = jsontext.parse(text, path)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f'{path}: not a diafuse result: it lacks "format": "{FORMAT}"')
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{path}: the format's version must be a whole number from 1 up")
    if version > VERSION:
        raise InputError(
            f"{path}: written in format version {version}, and this diafuse reads up to {VERSION}; upgrade it"
        )

    result: Result = jsontext.convert(data, Result, path)
    if problem := _inconsistency(result):
        raise InputError(f"{path}: {problem}")
    saved = jsontext.convert(data, _Rest, path).checksums
    for segment in result.transcript["segments"] if result.transcript else ():
        segment.setdefault("words", [])  # of a segment that was added by hand
    result = replace(
        result,
        turns=tuple(in_order(result.turns)),
        sources=tuple(
            beside(replace(s, checksum=s.checksum or ""), Path(path).parent) for s in result.sources
        ),
    )
    return reconciled(result, saved)


def _inconsistency(result: Result) -> str | None:
    """What is wrong with a result whose values all have the right types, if anything."""
    if not 0 <= result.start <= result.end < LATEST_TIME:
        return f"Expected 0 <= start <= end, got {result.start} and {result.end} - at `$`"
    for i, turn in enumerate(result.turns):
        if not 0 <= turn.start <= turn.end < LATEST_TIME:
            return f"Expected 0 <= start <= end, got {turn.start} and {turn.end} - at `$.turns[{i}]`"
        if not turn.speaker.strip():
            return f"Expected a name, got a blank - at `$.turns[{i}].speaker`"
        if not 0 <= (turn.confidence or 0) <= 1:
            return f"Expected a number from 0 to 1, got {turn.confidence} - at `$.turns[{i}].confidence`"
    for i, channel in enumerate(result.channels):
        if not 0 <= channel.source < len(result.sources) or channel.index < 0:
            return f"Expected a channel of one of the {len(result.sources)} sources - at `$.channels[{i}]`"
    if len(lengths := {len(vector) for vector in result.embeddings.values()}) > 1:
        return f"Expected vectors of one length, got {sorted(lengths)} - at `$.embeddings`"
    return None
