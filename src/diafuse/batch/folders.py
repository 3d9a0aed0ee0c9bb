"""Finding the meetings in a folder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from diafuse.api.delivery import TRACK
from diafuse.audio.decode import MEDIA_SUFFIXES, is_media
from diafuse.audio.decode.container import open_media
from diafuse.batch.meetings import TRACKS, Corpus, MeetingFiles, distinct_stems, matches, natural_order
from diafuse.batch.receipts import receipt_path
from diafuse.errors import InputError
from diafuse.files import is_own

LABELS = (".rttm", ".uem")  # for `score`, so not worth a note
# One channel of a recording, as in S02_U01.CH1, ES2004a.Array1-01, ZOOM0001_Tr2 or mic3.
CHANNEL_FILE = re.compile(
    r"(?:(.+?)[-._ ]+)?(?:ch|chan|channel|mic|tr|track|array\d|headset|lapel)[-_ ]?\d+", re.I
)
LENGTH_TOLERANCE = 0.1  # seconds by which one recorder's channels may differ


def find_meetings(folder: Path, output: Path, pattern: str | None = None) -> Corpus:
    """Each sub-folder with media, each set of loose channel files, and each other loose media file."""
    walk = _Walk(output.resolve(), pattern)
    corpus, loose = walk.corpus, []
    found: list[tuple[str, str, list[Path], Path | None]] = []  # two choices of name, files, own folder
    try:
        entries = _entries(folder)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for entry in entries:
        try:
            if not entry.is_dir():
                loose += walk.recordings([entry])
            elif files := walk.recordings([entry]):
                found.append((entry.name, entry.name, files, entry))
        except OSError as error:
            corpus.failed[entry.name] = f"{error.filename}: {error.strerror}"
    for name, files in _recorders(loose, corpus.notes):
        found.append((name or folder.name, files[0].name, files, None))
    found.sort(key=lambda each: natural_order(each[3] or each[2][0]))
    for (*_, files, own), stem in zip(found, distinct_stems([each[:2] for each in found]), strict=True):
        corpus.meetings.append(MeetingFiles(stem, tuple(files), stem, own))
    return corpus


@dataclass(frozen=True)
class _Walk:
    """Picks out recordings, and keeps the reason for each file that it passes over."""

    output: Path
    pattern: str | None
    corpus: Corpus = field(default_factory=Corpus)

    def recordings(self, entries: list[Path]) -> list[Path]:
        """The recordings among the entries or, if there are none or a pattern picks them, below them."""
        folders = [entry for entry in entries if entry.is_dir()]
        files = [entry for entry in entries if entry not in folders and self._takes(entry)]
        below = [file for each in folders if self._enters(each) for file in self.recordings(_entries(each))]
        if files and self.pattern is None:
            self.corpus.passed_over |= dict.fromkeys(below, "below its meeting's recordings")
            return files
        return files + below

    def _enters(self, folder: Path) -> bool:
        if folder.suffix == TRACKS and receipt_path(folder.parent, folder.stem).exists():
            self._pass_over(folder, "tracks that diafuse wrote")
            return False
        return not folder.parent.resolve().is_relative_to(folder.resolve())  # or a link makes a loop

    def _takes(self, file: Path) -> bool:
        """A broken link that is named as a recording counts, so that it is reported as a failure."""
        if file.suffix.lower() in LABELS:
            return False
        if not (is_media(file) or (file.suffix.lower() in MEDIA_SUFFIXES and not file.exists())):
            self._pass_over(file, "not audio or video")
        elif not matches(file, self.pattern):
            self.corpus.passed_over[file] = "not matched by the pattern"
        elif re.fullmatch(r"SPEAKER_\d\d+\.wav", file.name) or is_own(file, TRACK):
            self.corpus.passed_over[file] = "tracks that diafuse wrote"
        else:
            return True
        return False

    def _pass_over(self, path: Path, reason: str) -> None:
        if path.parent.resolve() != self.output:  # earlier results are no news
            self.corpus.passed_over[path] = reason


def _recorders(files: list[Path], notes: list[str]) -> Iterator[tuple[str, list[Path]]]:
    """Loose files by name: together where they are named as channels and are of one length."""
    sets: dict[tuple[str, str], list[Path]] = {}
    for file in files:
        if found := CHANNEL_FILE.fullmatch(file.stem):
            sets.setdefault((found[1] or "", file.suffix), []).append(file)
        else:
            yield file.stem, [file]
    for (name, _), channels in sets.items():
        if len(channels) > 1 and _of_one_length(channels):
            yield name, channels
            continue
        if len(channels) > 1:
            notes.append(
                f"{channels[0].name} to {channels[-1].name} differ in length, so each is a meeting; "
                "if they are one, put them in a sub-folder"
            )
        yield from ((file.stem, [file]) for file in channels)


def _of_one_length(files: list[Path]) -> bool:
    seconds = []
    for file in files:
        try:
            with open_media(str(file)) as media:
                seconds.append(media.expected)
        except InputError:  # the meeting will fail with the cause
            continue
    return max(seconds, default=0) - min(seconds, default=0) <= LENGTH_TOLERANCE


def _entries(folder: Path) -> list[Path]:
    return sorted((entry for entry in folder.iterdir() if not entry.name.startswith(".")), key=natural_order)
