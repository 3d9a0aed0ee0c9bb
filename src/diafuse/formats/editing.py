"""Turns for audio and video editors: Reaper's regions, and an edit decision list."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from diafuse.formats.clock import clock
from diafuse.formats.sources import file_name
from diafuse.formats.tables import cell, csv_text, label
from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import Utterance, by_turn

FRAME_RATE = 25  # an EDL does not state its rate; at this one, timecode is real time
LONGEST_COMMENT = 200  # characters


def reaper(result: Result) -> str:
    """The CSV of Reaper's Region/Marker Manager, with a region for each turn."""
    rows = [
        (
            f"R{number}",
            cell(label(turn)),
            *(clock(t, 3, hour_digits=1) for t in (turn.start, turn.end, turn.end - turn.start)),
        )
        for number, turn in enumerate(by_turn(result), 1)
    ]
    return csv_text([("#", "Name", "Start", "End", "Length"), *rows])


def edl(result: Result) -> str:
    """CMX 3600: an audio cut for each turn, at its own time in the recording."""
    paths = [source.path for source in result.sources if source.path and not source.offset]
    lines = [f"TITLE: {one_line(result.name)[:70]}", "FCM: NON-DROP FRAME"]
    for number, (first, stop, turn) in enumerate(_cuts(by_turn(result)), 1):
        times = f"{_timecode(first)} {_timecode(stop)}"
        lines += ["", f"{number:03}  AX       AA    C        {times} {times}"]
        lines += [f"* FROM CLIP NAME: {one_line(file_name(path))}" for path in paths[:1]]
        lines += [f"* COMMENT: {label(turn)[:LONGEST_COMMENT].rstrip()}"]
    return "\n".join(lines) + "\n"


def _cuts(turns: Sequence[Utterance]) -> Iterator[tuple[int, int, Utterance]]:
    """Runs of frames, each with its turn. One track cannot overlap, so whoever began last is cut to."""
    turns = sorted(turns, key=lambda turn: (turn.start, -turn.end))
    frames = [[math.floor(time * FRAME_RATE + 0.5) for time in (turn.start, turn.end)] for turn in turns]
    edges = sorted({frame for pair in frames for frame in pair})
    shown: dict[int, Utterance] = {}  # by the index of the edge at which it begins
    for turn, (first, stop) in zip(turns, frames, strict=True):
        shown |= dict.fromkeys(range(bisect_left(edges, first), bisect_left(edges, stop)), turn)
    for owner, run in groupby(range(len(edges)), shown.get):
        if owner:
            indices = list(run)
            yield edges[indices[0]], edges[indices[-1] + 1], owner


def _timecode(frames: int) -> str:
    return f"{clock(frames // FRAME_RATE)}:{frames % FRAME_RATE:02}"
