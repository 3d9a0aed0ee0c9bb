"""Turns as arrays, since a corpus has too many to make an object of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.files import read_text
from diafuse.formats import rttm
from diafuse.result.turns import LATEST_TIME, Turn

FIELDS = 10  # in a full line of RTTM


@dataclass(frozen=True)
class Table:
    """One recording's turns."""

    spans: Floats  # (turns, 2), start and end in seconds
    speakers: Ints  # (turns,), numbered from 0 in the order of their labels


def table_of(turns: Sequence[Turn]) -> Table:
    spans = np.array([(turn.start, turn.end) for turn in turns], float).reshape(-1, 2)
    return Table(spans, _numbered([turn.speaker for turn in turns]))


def read_tables(path: Path) -> dict[str, Table]:
    """The recordings in an RTTM file, by id."""
    text = read_text(path)
    return _by_columns(text) or {name: table_of(turns) for name, turns in rttm.parse(text, path).items()}


def _by_columns(text: str) -> dict[str, Table] | None:
    """What `rttm.parse` finds, several times faster, if every line is a full and sound SPEAKER record."""
    fields, lines = text.split(), text.strip().count("\n") + 1
    if not len(fields) / FIELDS == lines == text.startswith("SPEAKER ") + text.count("\nSPEAKER "):
        return None
    kinds, ids, starts, durations, speakers, confidences = (fields[n::FIELDS] for n in (0, 1, 3, 4, 7, 8))
    if not kinds.count("SPEAKER") == confidences.count("<NA>") == lines:
        return None
    try:
        times = np.fromiter(map(float, starts + durations), float).reshape(2, -1)
    except ValueError:
        return None
    if not 0 <= times.min() <= times.max() < LATEST_TIME:
        return None
    spans = np.stack([times[0], times.sum(axis=0).round(9)], axis=1)
    rows: dict[str, list[int]] = {name: [] for name in dict.fromkeys(ids)}
    for row in np.flatnonzero(spans[:, 1] > spans[:, 0]).tolist():
        rows[ids[row]].append(row)
    return {name: Table(spans[own], _numbered([speakers[row] for row in own])) for name, own in rows.items()}


def _numbered(labels: Sequence[str]) -> Ints:
    numbers = {label: number for number, label in enumerate(sorted(set(labels)))}
    return np.fromiter(map(numbers.__getitem__, labels), int, len(labels))
