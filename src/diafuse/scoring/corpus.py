"""Reading references, system output and scoring regions from files and folders, and pairing them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from diafuse.errors import InputError
from diafuse.files import read_text
from diafuse.formats import load, rttm
from diafuse.scoring.metrics import Region
from diafuse.scoring.table import Table, read_tables, table_of

MEETING_REFERENCE = "reference.rttm"  # inside a meeting's own folder, which then gives the name


@dataclass(frozen=True)
class Labels:
    """One recording's turns, and the two things that it may be known by."""

    file_id: str  # as written in the file
    name: str  # of the file if it holds nothing else, and otherwise the id again
    turns: Table
    path: Path | None = None


def read_labels(path: Path) -> list[Labels]:
    """The recordings in an RTTM file, a saved result, or a folder of RTTM files or of meetings."""
    if path.suffix.lower() == ".json" and not path.is_dir():
        result = load(path)
        return [Labels(rttm.token(result.name), rttm.token(path.stem), table_of(result.turns), path)]
    recordings = []
    for file in _files(path, ".rttm", path.glob(f"*/{MEETING_REFERENCE}")):
        name = rttm.token(file.absolute().parent.name if file.name == MEETING_REFERENCE else file.stem)
        found = read_tables(file) or {name: table_of([])}
        recordings += [Labels(key, name if len(found) == 1 else key, own, file) for key, own in found.items()]
    return recordings


def read_uem(path: Path) -> dict[str, list[Region]]:
    """The regions to score for each file id, from a UEM file or a folder of them."""
    regions: dict[str, list[Region]] = {}
    for file in _files(path, ".uem"):
        for number, line in enumerate(read_text(file).splitlines(), 1):
            fields = line.lstrip("\ufeff").split()
            if not fields or fields[0][0] in ";#":
                continue
            try:
                name, _, start, end = fields
                if not 0 <= float(start) <= float(end) < math.inf:
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"{file}: line {number}: expected a file id, a channel, a start and a later end,"
                    f" as in 'meeting 1 0 12.5', not {line[:60]!r}"
                ) from None
            regions.setdefault(name, []).append((float(start), float(end)))
    return regions


def bare(file_id: str) -> str:
    """An id without the folder and the audio's extension that some tools leave in it."""
    from diafuse.audio.decode import MEDIA_SUFFIXES  # needs PyAV

    path = PureWindowsPath(file_id)
    return path.stem if path.suffix.lower() in MEDIA_SUFFIXES else file_id


def pair(references: list[Labels], systems: list[Labels]) -> tuple[dict[str, Labels], dict[str, Labels]]:
    """Key both sides by file id, or by file name where ids repeat or pair fewer recordings."""
    choices = []
    for key in ("file_id", "name"):
        left, right = ({getattr(labels, key): labels for labels in side} for side in (references, systems))
        if len(left) == len(references) and len(right) == len(systems):
            choices.append((left, right))
    if not choices:
        seen: dict[str, Labels] = {}
        side = references if len({labels.name for labels in references}) < len(references) else systems
        again = next(labels for labels in side if seen.setdefault(labels.name, labels) is not labels)
        raise InputError(f"{again.path}: the recording {again.name} is also in {seen[again.name].path}")
    return max(choices, key=lambda sides: len(sides[0].keys() & sides[1].keys()))


def _files(path: Path, suffix: str, others: Iterable[Path] = ()) -> list[Path]:
    if not path.is_dir():
        return [path]
    flat = [file for file in path.glob("[!.]*") if file.suffix.lower() == suffix]
    if not (files := sorted([*flat, *others])):
        raise InputError(f"{path}: holds no {suffix} files")
    return files
