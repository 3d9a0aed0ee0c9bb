"""Scoring a system's turns against a reference: DER with its three parts, and JER."""

import math
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result import Result
from diafuse.result.turns import Turn
from diafuse.scoring.corpus import Labels, bare, pair, read_labels, read_uem
from diafuse.scoring.metrics import Region, Score, compare
from diafuse.scoring.table import table_of

__all__ = ["Score", "score"]


def score(
    reference: AnyPath | Result | Iterable[Turn],
    system: AnyPath | Result | Iterable[Turn],
    *,
    uem: AnyPath | Iterable[Region] | None = None,
    collar: float = 0.0,
    skip_overlap: bool = False,
) -> Score:
    """Score one recording or a corpus. The result is the total, with each recording's own in `.files`.

    Recordings are paired by file id, or by file name where that pairs more; two single recordings are
    paired whatever their names. One that the system lacks counts as all missed. One that the reference
    or the UEM lacks is left out. `.notes` lists both.

    Args:
        reference: Turns, a result, an RTTM file, or a folder of RTTM files or of `<meeting>/reference.rttm`.
        system: The same.
        uem: What to score: a UEM file, a folder of them, or (start, end) pairs. By default, everything.
        collar: Seconds left out on each side of every reference boundary, as NIST means it. Not for JER.
        skip_overlap: Leave out the time when the reference has several speakers. Not for JER.

    >>> score([Turn(0, 6, "Ann"), Turn(6, 10, "Bo")], [Turn(0, 9, "x")]).der
    40.0
    """
    if not 0 <= collar < math.inf:
        raise InputError(f"the collar must be seconds from 0 up, not {collar}")
    left, right = _labels(reference), _labels(system)
    if len(left) == len(right) == 1 and not any(map(_is_folder, (reference, system))):
        right = [replace(left[0], turns=right[0].turns)]
    references, systems = pair(left, right)
    if not references.keys() & systems.keys():
        raise InputError(
            f"no recording is in both: the reference has {_some(references)}, the system {_some(systems)}"
        )

    regions = _regions(uem, references)
    files = {
        name: compare(
            labels.turns,
            systems[name].turns if name in systems else table_of([]),
            within,
            collar,
            skip_overlap,
        )
        for name, labels in references.items()
        if (within := regions[name]) != []
    }
    if not files:
        raise InputError(f"{uem}: has no region for {_some(references)}")
    notes = [f"{name}: not in the system's output, so all missed" for name in files if name not in systems]
    notes += [f"{name}: not in the UEM, so not scored" for name in references if name not in files]
    notes += [f"{name}: not in the reference, so not scored" for name in systems if name not in references]
    return replace(sum(files.values(), Score()), files=files, notes=tuple(notes))


def _labels(source: AnyPath | Result | Iterable[Turn]) -> list[Labels]:
    if isinstance(source, str | PathLike):
        return read_labels(Path(source))
    result = source if isinstance(source, Result) else Result(tuple(source))
    return [Labels(result.name, result.name, table_of(result.turns))]


def _regions(
    uem: AnyPath | Iterable[Region] | None, references: dict[str, Labels]
) -> dict[str, list[Region] | None]:
    """For each recording, what to score; None is everything."""
    if isinstance(uem, str | PathLike):
        found = read_uem(Path(uem))
        exact = {key: found.get(key) or found.get(labels.file_id) for key, labels in references.items()}
        if all(exact.values()):
            return exact
        left = {bare(name): own for name, own in found.items() if name not in references}
        return {
            key: own or left.get(bare(key)) or left.get(bare(references[key].file_id), [])
            for key, own in exact.items()
        }
    regions = None if uem is None else list(uem)
    if not all(start <= end for start, end in regions or ()):
        raise InputError("a region to score ends before it starts")
    return dict.fromkeys(references, regions)


def _is_folder(source: object) -> bool:
    return isinstance(source, str | PathLike) and Path(source).is_dir()


def _some(names: Iterable[str]) -> str:
    first, *others = names
    return f"{first} and {len(others)} more" if others else first
