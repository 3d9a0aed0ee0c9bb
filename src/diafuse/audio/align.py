"""Putting several recorders on one clock."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from diafuse.audio.channels import BLOCK, activity
from diafuse.audio.drift import JUMP, Clock, compare
from diafuse.audio.splice import Piece
from diafuse.audio.track import FRAME, Track
from diafuse.errors import InputError
from diafuse.units import RATE, Bools

TAKING_TURNS = 0.7  # talk at the same time, as a share of what chance would give; unrelated files have 1
LISTENER = 0.2  # someone who talks for less of the time than this may say only "mm-hm" over the others
SHORTEST = 5 * RATE  # samples; in less, nothing shows whether files belong together
SAME_LOSS = 30 * RATE  # samples within which two files may place a third's loss


def align(
    tracks: Sequence[Track | None],
    labels: Sequence[str],
    clock: int | None,
    threads: int,
    progress: Callable[[float], None],
) -> tuple[list[Clock], list[str]]:
    """Each input's map from the result's samples to its own, and warnings.

    `tracks` has a channel of each input, or None where it holds nothing. The result follows input `clock`,
    or else the earliest, with any stretch that it lost put back.
    """
    live = {source: track for source, track in enumerate(tracks) if track}
    waiting = sorted(live, key=lambda source: -live[source].samples)
    groups: list[dict[int, Clock]] = []
    while waiting:
        placed = [waiting.pop(0)]
        group = {placed[0]: Clock.shifted(0)}
        for anchor in placed:
            for source in list(waiting):
                progress(1 - len(waiting) / len(live))
                if link := compare(live[source], live[anchor], threads):
                    group[source] = group[anchor].then(link.inverse)
                    placed.append(source)
                    waiting.remove(source)
        earliest = min(sorted(group), key=lambda source: group[source].inverse(0))
        groups.append(_on_clock_of(earliest, group, restore=True))
    notes = _check_together(groups, live, labels) if len(groups) > 1 else []
    maps = {source: Clock.shifted(0) for source in range(len(tracks))}
    for group in groups:
        maps |= group
    if clock is not None:
        maps = _on_clock_of(clock, maps, restore=False)
    for source, label in enumerate(labels):
        for start, stop, first, last in _segments(
            maps[source], live[source].samples if source in live else 0
        ):
            if (lost := stop - start - (last - first)) > JUMP and last - first < JUMP:
                notes.append(f"{label}: the recorder lost {lost / RATE:.2f} s at {start / RATE:.1f} s")
    return list(maps.values()), notes


def fullest(tracks: Sequence[Track]) -> Track | None:
    """The channel that hears the most, and so the one to align by."""
    return max(tracks, key=lambda track: np.count_nonzero(activity(track)), default=None)


def pieces(track: Track, clock: Clock) -> list[Piece]:
    """A track's place on the result's clock."""
    found = []
    for start, stop, first, last in _segments(clock, track.samples):
        if abs((rate := (last - first) / (stop - start)) - 1) < 0.01:
            position = first + rate * (round(start) - start)
            found.append(Piece(track, round(start), round(stop), round(position, 4), round(rate, 12)))
    return found or [Piece(track, 0, 0)]


def _segments(clock: Clock, samples: int) -> list[tuple[float, float, float, float]]:
    """The start and stop of each straight part of a map, then the same in the source's own samples."""
    inside = (clock.y > 0) & (clock.y < samples)
    knots = [(clock.inverse(0), 0.0), *zip(clock.x[inside], clock.y[inside], strict=True)]
    knots.append((clock.inverse(samples), samples))
    return [(float(a), float(b), float(c), float(d)) for (a, c), (b, d) in pairwise(knots) if b > a]


def _on_clock_of(source: int, maps: dict[int, Clock], restore: bool) -> dict[int, Clock]:
    """Maps from that source's samples; with `restore`, from its samples with room made for what it lost."""
    back = maps[source].inverse
    maps = {key: Clock.shifted(0) if key == source else back.then(clock) for key, clock in maps.items()}
    for key in maps if restore else ():
        x, skipped = maps[key].x, np.diff(maps[key].y) - np.diff(maps[key].x)
        for knot in np.flatnonzero((skipped > JUMP) & (np.diff(x) < JUMP))[::-1]:
            made = (np.abs(x[:-1] - x[knot]) < SAME_LOSS + skipped[knot]) & (
                np.abs(skipped + skipped[knot]) < JUMP
            )
            if not made.any():
                start, stop, room = x[knot], x[knot + 1], round(skipped[knot])
                widen = Clock(
                    np.array([x[0], start, stop + room, x[-1] + room]), np.array([x[0], start, stop, x[-1]])
                )
                maps = {other: widen.then(clock) for other, clock in maps.items()}
    return maps


def _check_together(
    groups: list[dict[int, Clock]], tracks: dict[int, Track], labels: Sequence[str]
) -> list[str]:
    """Files with no sound in common are one meeting only if, started together, their talk takes turns."""
    talk = [_talk(group, tracks) for group in groups]
    names = [labels[min(group)] for group in groups]
    for index, ours in enumerate(talk):
        theirs = np.zeros(len(ours), bool)
        others = [other for other in range(len(talk)) if other != index]
        length = min(len(ours), max(len(talk[other]) for other in others))
        for other in others:
            theirs[: len(talk[other])] |= talk[other][: len(ours)]
        ours, theirs = ours[:length], theirs[:length]
        if length * BLOCK * FRAME < SHORTEST or min(ours.mean(), theirs.mean()) < LISTENER:
            continue
        if np.mean(ours & theirs) > TAKING_TURNS * ours.mean() * theirs.mean():
            rest = names[others[0]] if len(others) == 1 else "the other files"
            raise InputError(
                f"{names[index]} and {rest} have no sound in common and do not take turns, so they seem to be "
                "different meetings: use `diafuse batch` for those, --join for a recorder's consecutive parts, "
                "or --offsets to give start times by hand"
            )
    lengths = [len(each) * BLOCK * FRAME for each in talk]
    if max(lengths) - min(lengths) < RATE:
        return []
    return [f"{', '.join(names)}: no sound in common, so taken to start together; if not, give --offsets"]


def _talk(group: dict[int, Clock], tracks: dict[int, Track]) -> Bools:
    """Where any of a group hears talk, on the group's clock: (blocks,)."""
    step = BLOCK * FRAME
    length = max(clock.inverse(tracks[source].samples) for source, clock in group.items())
    centres = (np.arange(int(length) // step) + 0.5) * step
    talk = np.zeros(len(centres), bool)
    for source, clock in group.items():
        active = np.pad(activity(tracks[source]), 1)
        talk |= active.take((np.interp(centres, clock.x, clock.y) // step).astype(int) + 1, mode="clip")
    return talk
