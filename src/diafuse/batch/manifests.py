"""The meetings that a Kaldi `wav.scp` or a lhotse recording manifest lists. No command in one is ever run."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from diafuse.batch.meetings import Corpus, MeetingFiles, distinct_stems, matches
from diafuse.errors import InputError
from diafuse.files import read_text, safe_name

LHOTSE_ENDINGS = (".json", ".jsonl", ".json.gz", ".jsonl.gz")
KEEP_TIME = ("Resample", "Volume")  # lhotse's transforms that leave every turn where it is in the file

type Entry = tuple[str, MeetingFiles | str]  # an id, and its files or why they cannot be used


class _Source(msgspec.Struct):
    type: str
    channels: list[int]
    source: str


class _Recording(msgspec.Struct):
    id: str
    sources: list[_Source]
    channel_ids: list[int] | None = None
    transforms: list[dict[str, Any]] | None = None


def read_manifest(path: Path, pattern: str | None = None) -> Corpus:
    """Each recording is a meeting, under its id."""
    read = _lhotse if path.name.lower().endswith(LHOTSE_ENDINGS) else _kaldi
    corpus, seen = Corpus(), set()
    for name, meeting in read(path, pattern, corpus):
        if name in seen:
            raise InputError(f"{path}: the recording {name} is listed twice")
        seen.add(name)
        if isinstance(meeting, str):
            corpus.failed[name] = f"{path}: {meeting}"
        elif meeting.files:
            corpus.meetings.append(meeting)
    stems = distinct_stems([(meeting.stem, meeting.stem) for meeting in corpus.meetings])
    corpus.meetings = [replace(each, stem=stem) for each, stem in zip(corpus.meetings, stems, strict=True)]
    return corpus


def _kaldi(path: Path, pattern: str | None, corpus: Corpus) -> Iterator[Entry]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        if not (found := re.fullmatch(r"(\S+)\s+(.+)", line.strip())):
            raise InputError(f"{path}: line {number}: expected an id and a path, as in a Kaldi wav.scp")
        name, file = found.groups()
        if file.endswith("|"):
            yield name, f"line {number} is a command, which is never run; give the path of the file itself"
        else:
            files = (_located(file, path),) if _picked(file, pattern, corpus) else ()
            yield name, MeetingFiles(name, files, safe_name(name))


def _lhotse(path: Path, pattern: str | None, corpus: Corpus) -> Iterator[Entry]:
    for recording in _recordings(path):
        name = recording.id
        sources = [source for source in recording.sources if _picked(source.source, pattern, corpus)]
        transforms = [str(each.get("name")) for each in recording.transforms or ()]
        if kinds := [source.type for source in sources if source.type != "file"]:
            yield name, f"has a source of type {kinds[0]}; only files are read"
        elif changes := [each for each in transforms if each not in KEEP_TIME]:
            yield name, f"has the transform {changes[0]}; write its audio to a file first"
        else:
            held = [channel for source in sources for channel in source.channels]
            used = {n: each for n, each in enumerate(held, 1) if each in (recording.channel_ids or held)}
            yield (
                name,
                MeetingFiles(
                    name,
                    tuple(_located(source.source, path) for source in sources),
                    safe_name(name),
                    in_step=len(sources) > 1,
                    channel_ids=tuple(sorted(used.values())),
                    channels=tuple(used) if len(used) < len(held) else None,
                ),
            )


def _recordings(path: Path) -> list[_Recording]:
    try:
        zipped = path.suffix.lower() == ".gz"
        text = gzip.decompress(path.read_bytes()) if zipped else read_text(path).encode()
        if text.lstrip().startswith(b"["):
            return msgspec.json.decode(text, type=list[_Recording])
        return msgspec.json.Decoder(_Recording).decode_lines(text)
    except (msgspec.DecodeError, UnicodeError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: not a lhotse recording manifest: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _picked(file: str, pattern: str | None, corpus: Corpus) -> bool:
    if not (picked := matches(Path(file), pattern)):
        corpus.passed_over[Path(file)] = "not matched by the pattern"
    return picked


def _located(file: str, manifest: Path) -> Path:
    """A relative path starts at the current folder, as in Kaldi and lhotse, or else at the manifest's."""
    here, beside = Path(file).absolute(), manifest.parent / file
    return beside if beside.exists() and not here.exists() else here
