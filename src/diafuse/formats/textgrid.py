"""Praat's TextGrid, in the long form: an interval tier for each speaker."""

import re
from collections.abc import Iterator
from pathlib import Path

from diafuse.errors import InputError
from diafuse.formats.entries import entry, is_sentence, result_of
from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.result.turns import LATEST_TIME
from diafuse.transcript.names import is_label
from diafuse.transcript.utterances import Utterance, by_tier

# Praat reads only the quoted texts and the free-standing numbers, so the long and the short form are one.
_VALUE = re.compile(r'"((?:[^"]|"")*)"|!.*|(?<![^\s=])(-?[\d.]+(?:[eE][-+]?\d+)?)(?!\S)')
_NAMES_TIERS = ("speaker", "speakers", "speech", "turns", "diarization")  # whose intervals hold names


def dumps(result: Result) -> str:
    """An interval holds the words of its turn, or else the speaker's name, since empty means silent."""
    tiers = by_tier(result) or {"speech": []}  # Praat cannot edit a grid without a tier
    end = max(round(result.end, 3), 0.001, *(turns[-1].end for turns in tiers.values() if turns))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += ["xmin = 0", f"xmax = {end:.3f}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (speaker, turns) in enumerate(tiers.items(), 1):
        intervals = list(_intervals(turns, end))
        lines += [
            f"    item [{number}]:",
            '        class = "IntervalTier"',
            f"        name = {_quoted(speaker)}",
            "        xmin = 0",
            f"        xmax = {end:.3f}",
            f"        intervals: size = {len(intervals)}",
        ]
        for index, (first, last, text) in enumerate(intervals, 1):
            lines += [
                f"        intervals [{index}]:",
                f"            xmin = {first:.3f}",
                f"            xmax = {last:.3f}",
                f"            text = {_quoted(text)}",
            ]
    return "\n".join(lines) + "\n"


def _intervals(turns: list[Utterance], end: float) -> Iterator[tuple[float, float, str]]:
    """The turns and the gaps around them, from 0 to `end`."""
    time = 0.0
    for turn in turns:
        if turn.start > time:
            yield time, turn.start, ""
        yield turn.start, turn.end, turn.text or turn.speaker
        time = turn.end
    if end > time:
        yield time, end, ""


def _quoted(text: str) -> str:
    return '"' + one_line(text).replace('"', '""') + '"'


def parse(text: str, path: Path) -> Result:
    """Each interval tier is a speaker, and its intervals that are not empty are turns."""
    try:
        end, tiers = _tiers(text)
    except StopIteration, ValueError:
        raise InputError(f"{path}: not a whole TextGrid in Praat's text form") from None
    names = {name for name, _ in tiers}
    # Without words, an interval holds a name: its tier's, an old one, or that of whom it was given to.
    texts = [
        [label for _, _, label in intervals if label not in names and not is_label(label)]
        for _, intervals in tiers
    ]
    only_old_names = all(
        len(own) > 2 and len(set(own)) == 1 and not is_sentence(own[0]) for own in texts if own
    )
    entries = []
    for (name, intervals), own in zip(tiers, texts, strict=True):
        holds_names = name.lower() in _NAMES_TIERS and not any(map(is_sentence, own))
        wordless = only_old_names or not own
        for start, stop, label in intervals:
            if holds_names or (wordless and label in names):
                speaker, said = label, ""
            else:
                speaker, said = name, "" if wordless or label == name or is_label(label) else label
            entries.append(entry(start, stop, speaker, said, f"{path}: tier {name!r} at {start:g} s"))
    return result_of(entries, path, end=end)


def _tiers(text: str) -> tuple[float, list[tuple[str, list[tuple[float, float, str]]]]]:
    """A grid's end, and its interval tiers, each with a name and the intervals that hold text."""
    values = (m[2] or m[1].replace('""', '"') for m in _VALUE.finditer(text) if m.lastindex)
    _, kind, _, end = [next(values) for _ in range(4)]
    if kind != "TextGrid" or not 0 <= float(end) < LATEST_TIME:
        raise ValueError
    tiers = []
    for _ in range(int(next(values, 0))):
        kind, name, _, _, count = [next(values) for _ in range(5)]
        width = 3 if kind == "IntervalTier" else 2  # a point has a time and a mark
        items = [[next(values) for _ in range(width)] for _ in range(int(count))]
        if width == 3:
            tiers.append(
                (
                    name.strip(),
                    [(float(a), float(b), label.strip()) for a, b, label in items if label.strip()],
                )
            )
    return float(end), tiers
