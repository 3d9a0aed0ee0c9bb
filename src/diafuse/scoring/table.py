"""Turns as arrays, since a corpus has too many to make an object of each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diafuse.dsp.units import Floats, Ints
from diafuse.files import read_text
from diafuse.formats import rttm
from diafuse.result.turns import Turn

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
    fields, lines = text.split(), text.strip().splitlines()
    kinds, ids, _, starts, durations, _, _, speakers, confidences, _ = (
        fields[n::FIELDS] for n in range(FIELDS)
    )
    regular = len(fields) == FIELDS * len(lines) and f"\n{text}".count("\nSPEAKER ") == len(lines)
    if not regular or set(kinds) != {"SPEAKER"} or set(confidences) != {"<NA>"}:
        return None
    with suppress(ValueError):
        times = np.array([starts, durations], float)
        if ((times >= 0) & (times < 1e9)).all():
            spans, numbers = np.stack([times[0], times.sum(axis=0).round(9)], axis=1), _numbered(speakers)
            owners = _numbered(ids)
            groups = np.split(np.argsort(owners, stable=True), np.bincount(owners).cumsum()[:-1])
            lasting = spans[:, 1] > spans[:, 0]
            kept = {name: rows[lasting[rows]] for name, rows in zip(sorted(set(ids)), groups, strict=True)}
            return {
                name: Table(spans[kept[name]], _renumbered(numbers[kept[name]]))
                for name in dict.fromkeys(ids)
            }
    return None


def _numbered(labels: Sequence[str]) -> Ints:
    numbers = {label: number for number, label in enumerate(sorted(set(labels)))}
    return np.fromiter(map(numbers.__getitem__, labels), int, len(labels))


def _renumbered(numbers: Ints) -> Ints:
    return np.unique(numbers, return_inverse=True)[1]
