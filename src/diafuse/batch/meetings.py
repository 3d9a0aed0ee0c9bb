"""The meetings of a corpus, however they were listed, and the names of their results."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from diafuse.formats import FORMATS

TRACKS = ".tracks"  # ends the name of a meeting's folder of tracks
LISTED = 10  # files that a note names; the summary has them all


@dataclass(frozen=True)
class MeetingFiles:
    """One meeting's recordings."""

    name: str  # its id, in the summary and inside its results
    files: tuple[Path, ...]
    stem: str  # of its results' files
    folder: Path | None = None  # if it has one to itself
    transcripts: tuple[Path, ...] = ()  # files that may be its transcript
    in_step: bool = False  # a manifest says that the files start together
    channel_ids: tuple[int, ...] = (0,)  # as a lhotse manifest numbers them
    channels: tuple[int, ...] | None = None  # those that a manifest uses, counted from 1 through the files

    @property
    def size(self) -> int:
        """Bytes: a rough guide to the work."""
        return sum(file.stat().st_size for file in self.files if file.exists())


@dataclass
class Corpus:
    """What was found."""

    meetings: list[MeetingFiles] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # the cause, by name
    passed_over: dict[Path, str] = field(default_factory=dict)  # the reason, by file
    notes: list[str] = field(default_factory=list)

    def passed_over_notes(self, root: Path) -> list[str]:
        """A line for each reason and kind of file, so that no kind hides behind another."""
        kinds: dict[tuple[str, str], list[str]] = {}
        for path, reason in self.passed_over.items():
            shown = path.relative_to(root) if path.is_relative_to(root) else path
            kinds.setdefault((reason, path.suffix.lower()), []).append(shown.as_posix())
        return [
            f"passed over ({reason}): {', '.join(names[:LISTED])}"
            + f" and {len(names) - LISTED} more" * (len(names) > LISTED)
            for (reason, _), names in kinds.items()
        ]


def matches(file: PurePath, pattern: str | None) -> bool:
    """Whether a glob fits the end of a file's path, in any case."""
    if pattern is None:
        return True
    globs = PurePath(pattern.casefold()).parts
    parts = [part.casefold() for part in file.parts[-len(globs) :]]
    return len(parts) == len(globs) and all(map(fnmatchcase, parts, globs, strict=True))


def natural_order(path: Path) -> tuple[str, str]:
    """A key that puts part2 before part10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name


def distinct_stems(choices: Sequence[tuple[str, str]]) -> list[str]:
    """For each meeting its first choice of stem, or its second, such that no two share an output.

    That holds in every format, and on file systems that ignore case or Unicode forms.

    >>> distinct_stems([("a", "a.wav"), ("A", "A.mp3"), ("b.labels", "b.labels.wav"), ("b", "b.flac")])
    ['a.wav', 'A.mp3', 'b.labels.wav', 'b']
    """
    endings = [TRACKS, *(format.extension.casefold() for format in FORMATS.values())]
    uses = Counter(_folded(first) for first, _ in choices)
    stems, taken = [""] * len(choices), set[str]()

    def outputs(stem: str) -> set[str]:
        folded = _folded(stem)
        return {folded + ending for ending in endings}

    for index, (first, second) in sorted(enumerate(choices), key=lambda item: item[1][0].count(".")):
        stem = first if uses[_folded(first)] == 1 and taken.isdisjoint(outputs(first)) else second
        while not taken.isdisjoint(outputs(stem)):
            stem += "_"
        taken |= outputs(stem)
        stems[index] = stem
    return stems


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
