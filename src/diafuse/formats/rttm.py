"""NIST's RTTM: a line for each turn, and any number of recordings in a file."""

import math
from collections.abc import Iterable
from pathlib import Path

from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result import Result
from diafuse.result.turns import LATEST_TIME, Turn, by_speaker, distinct, in_order, rounded

# The record types of NIST's RT-09 evaluation plan that say nothing of who spoke when.
OTHER_RECORDS = frozenset(
    {"SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP"}
    | {"SU", "CB", "A/P", "SPKR-INFO"}
)


def parse(text: str, path: AnyPath) -> dict[str, list[Turn]]:
    """The sorted turns of each file id. Comments, other record types and empty turns are skipped.

    Turns are as written: a speaker may overlap themself. `path` is for error messages.
    """
    files: dict[str, list[Turn]] = {}
    # Files joined with `cat` keep their byte order marks, at the start of a line.
    for number, line in enumerate(text.replace("\ufeff", "").splitlines(), 1):
        fields = line.split()
        if not fields or fields[0][0] in ";#" or fields[0].upper() in OTHER_RECORDS:
            continue
        try:
            turn = _turn(fields)
        except ValueError as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        turns = files.setdefault(fields[1], [])
        if turn.end > turn.start:
            turns.append(turn)
    return {name: in_order(turns) for name, turns in files.items()}


def _turn(fields: list[str]) -> Turn:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"expected an RTTM record such as SPEAKER, found {fields[0][:40]!r}")
    if len(fields) < 8:
        raise ValueError(f"expected 8 fields or more, found {len(fields)}")
    # A space in an id or a name shifts the later fields, and "Ann Lee" would be read as "Ann".
    if len(fields) > 8 and not _is_confidence(fields[8], numeric=len(fields) <= 10):
        raise ValueError("too many fields; file ids and speaker names cannot hold spaces")
    start, duration = _seconds(fields[3], "start"), _seconds(fields[4], "duration")
    return Turn(start, round(start + duration, 9), fields[7])  # 0.1 + 0.2 must meet a turn at 0.3


def _is_confidence(field: str, numeric: bool) -> bool:
    """Whether this is a mark for none, or a number on a line too short to be hiding "Speaker 1"."""
    return field.upper().strip("<>") in ("NA", "N/A", "-") or (numeric and field[0] in "-.0123456789")


def _seconds(field: str, what: str) -> float:
    try:
        seconds = float(field)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < LATEST_TIME:
        raise ValueError(f"the {what} must be seconds from 0 up, as in 12.5, not {field[:40]!r}")
    return seconds


def token(text: str) -> str:
    """A file id or a name as one RTTM field, which has no quoting: whitespace becomes `_`."""
    return "_".join(text.split()) or "_"


def dumps(name: str, turns: Iterable[Turn]) -> str:
    """Ten fields a line, with times to the millisecond."""
    turns = rounded(turns)
    speakers = by_speaker(turns)
    labels = dict(zip(speakers, distinct(map(token, speakers)), strict=True))
    file_id = token(name)
    return "".join(
        f"SPEAKER {file_id} 1 {t.start:.3f} {t.duration:.3f} <NA> <NA> {labels[t.speaker]} <NA> <NA>\n"
        for t in turns
    )


def parse_result(text: str, path: Path) -> Result:
    """The one recording in an RTTM text, as a result."""
    files = parse(text, path) or {path.stem: []}
    if len(files) > 1:
        first, second, *_ = files
        raise InputError(f"{path}: holds {len(files)} recordings ({first}, {second}, ...); expected one")
    [(name, turns)] = files.items()
    return Result(tuple(turns), name, end=max((turn.end for turn in turns), default=0.0))


def dumps_result(result: Result) -> str:
    return dumps(result.name, result.turns)
