"""Finding the transcript that lies beside a meeting's audio."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from diafuse.api.delivery import read_words
from diafuse.batch.meetings import MeetingFiles
from diafuse.errors import InputError
from diafuse.files import is_own
from diafuse.result import Result

SUFFIXES = (".json", ".vtt", ".srt")  # those with finer times first
CLOCK_TOLERANCE = 0.2  # seconds by which a transcript's file may start apart from the result's clock


def with_candidates(meetings: Sequence[MeetingFiles]) -> list[MeetingFiles]:
    """The meetings, each with the files that may be its transcript, best first.

    In a meeting's own folder that is any file. Elsewhere it must be named after the audio, as talk.json,
    talk.wav.srt and talk.en.vtt are after talk.wav. Diafuse's own outputs do not count.
    """
    recordings = {file.with_suffix("") for meeting in meetings for file in meeting.files}

    @cache
    def texts(folder: Path) -> dict[str, list[Path]]:
        """By the name that each is after, and all of them under ""."""
        found: dict[str, list[Path]] = {}
        for file in folder.glob("[!.]*"):
            if file.suffix.lower() in SUFFIXES and not is_own(file):
                shorter = file.stem if file.with_suffix("") in recordings else Path(file.stem).stem
                for name in {"", file.stem, shorter}:
                    found.setdefault(name, []).append(file)
        return found

    def candidates(meeting: MeetingFiles) -> tuple[Path, ...]:
        folders = {file.parent for file in meeting.files} | ({meeting.folder} if meeting.folder else set())
        names = [""] if meeting.folder else [meeting.stem, *(file.stem for file in meeting.files)]
        files = {file for folder in folders for name in names for file in texts(folder).get(name, ())}
        return tuple(sorted(files, key=lambda file: (SUFFIXES.index(file.suffix.lower()), file)))

    return [replace(meeting, transcripts=candidates(meeting)) for meeting in meetings]


def read_best(meeting: MeetingFiles) -> tuple[Path | None, Any, list[str]]:
    """The transcript's file and its words, if exactly one can be told, and notes."""
    readable: dict[str, tuple[Path, Any]] = {}  # one of each stem, as recognisers write several formats
    notes = []
    for file in meeting.transcripts:
        try:
            if file.stem not in readable:
                readable[file.stem] = file, read_words(file)
        except InputError as error:
            notes.append(f"{error}; it was not taken for the transcript")
    found = [readable[stem] for stem in (meeting.stem, "transcript") if stem in readable][:1]
    if len(found := found or list(readable.values())) > 1:
        names = ", ".join(file.name for file, _ in found)
        notes.append(f"no transcript was used, as there are several ({names}); name one {meeting.stem}.*")
    return (*found[0], notes) if len(found) == 1 else (None, None, notes)


def clock_note(transcript: Path, result: Result) -> str | None:
    """Why a transcript cannot be used, if it is named after a file that does not start at time 0."""
    for source in result.sources:
        file = Path(source.path or "")
        if transcript.name.startswith(f"{file.stem}.") and abs(source.offset) > CLOCK_TOLERANCE:
            return (
                f"{transcript} was not used, as {file.name} starts at {source.offset:.1f} s; "
                f"use `diafuse run` with --transcript and --clock {file.name}"
            )
    return None
