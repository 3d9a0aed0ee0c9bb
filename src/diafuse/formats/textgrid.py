"""Praat's TextGrid, in the long form: an interval tier for each speaker."""

from collections.abc import Iterator

from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import Utterance, by_tier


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
