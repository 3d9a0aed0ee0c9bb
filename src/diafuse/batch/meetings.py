"""Finding the meetings in a folder."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from diafuse.audio.decode import MEDIA_SUFFIXES, is_media
from diafuse.errors import InputError


@dataclass(frozen=True)
class Meeting:
    """One meeting's recordings, and the name for its results."""

    name: str
    files: tuple[Path, ...]

    @property
    def size(self) -> int:
        """Bytes: a rough guide to the work."""
        return sum(file.stat().st_size for file in self.files if file.exists())


def find_meetings(folder: Path, output: Path) -> tuple[list[Meeting], dict[str, str]]:
    """Each sub-folder with media and each loose media file, and why any other sub-folder cannot be read.

    A loose file goes by its stem, or by its whole name where two meetings would otherwise share results.
    """
    found: dict[Path, list[Path]] = {}
    unreadable = {}
    try:
        entries = _entries(folder, output)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in entries:
        try:
            if files := _recordings(entry, output) if entry.is_dir() else _media([entry]):
                found[entry] = files
        except OSError as error:
            unreadable[entry.name] = f"{error.filename}: {error.strerror}"
    if not found and not unreadable:
        raise InputError(f"{folder}: holds no audio or video files")
    meetings = [Meeting(name, tuple(found[entry])) for entry, name in _names(found).items()]
    return meetings, unreadable


def _recordings(folder: Path, output: Path) -> list[Path]:
    """The media in a meeting's folder or, if there are none, in the folders below it."""
    entries = _entries(folder, output)
    below = (entry for entry in entries if entry.is_dir())
    return _media(entries) or [file for entry in below for file in _recordings(entry, output)]


def _media(entries: Iterable[Path]) -> list[Path]:
    """A broken link that is named as a recording counts, so that it is reported and not passed over."""
    return [e for e in entries if is_media(e) or (e.suffix.lower() in MEDIA_SUFFIXES and not e.exists())]


def _entries(folder: Path, output: Path) -> list[Path]:
    """What is not hidden, with part2 before part10."""
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted(
        (entry for entry in visible if not (entry.is_dir() and entry.resolve() == output.resolve())),
        key=lambda entry: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name), entry.name),
    )


def _names(entries: Iterable[Path]) -> dict[Path, str]:
    """Names that differ even on a file system that ignores case."""
    short = {entry: entry.name if entry.is_dir() else entry.stem for entry in entries}
    uses = Counter(name.casefold() for name in short.values())
    names, taken = {}, set()
    for entry, name in short.items():
        name = name if uses[name.casefold()] == 1 else entry.name
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        names[entry] = name
    return names
