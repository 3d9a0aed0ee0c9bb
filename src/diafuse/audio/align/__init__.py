"""Putting several recorders on one clock."""

from collections.abc import Callable, Sequence

import numpy as np

from diafuse.audio.align.clock import Clock
from diafuse.audio.align.drift import JUMP, compare
from diafuse.audio.align.turn_taking import STEP, Talk, place
from diafuse.audio.channels import activity, dead
from diafuse.audio.track import Track
from diafuse.dsp.units import RATE

SAME_LOSS = 30 * RATE  # samples within which two files may place a third's loss


def align(
    tracks: Sequence[Track | None],
    labels: Sequence[str],
    clock: int | None,
    threads: int,
    progress: Callable[[float], None],
) -> tuple[list[Clock], list[str]]:
    """Each input's map from the result's samples to its own, and warnings.

    `tracks` has the `guide` of each input. The result follows input `clock`,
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
    progress(1.0)
    starts, notes = [0], list[str]()
    if len(groups) > 1:
        starts, notes = place([_talk(group, live, labels[min(group)]) for group in groups])
    maps = {source: Clock.shifted(0) for source in range(len(tracks))}
    for group, late in zip(groups, starts, strict=False):
        maps |= {source: Clock.shifted(-late).then(each) if late else each for source, each in group.items()}
    if clock is not None:
        maps = _on_clock_of(clock, maps, restore=False)
    for source, label in enumerate(labels):
        for start, _, lost in maps[source].inverse.skips():
            if (at := maps[source].inverse(start)) > 0:
                notes.append(f"{label}: the recorder lost {lost / RATE:.2f} s at {at / RATE:.1f} s")
    return list(maps.values()), notes


def guide(tracks: Sequence[Track]) -> Track | None:
    """The channel to align an input by: the one that hears the most, if any hears anything."""
    live = [track for track, why in zip(tracks, dead(tracks), strict=True) if not why]
    return max(live, key=lambda track: np.count_nonzero(activity(track)), default=None)


def _on_clock_of(source: int, maps: dict[int, Clock], restore: bool) -> dict[int, Clock]:
    """Maps from that source's samples; with `restore`, from its samples with room made for what it lost."""
    back = maps[source].inverse
    maps = {key: Clock.shifted(0) if key == source else back.then(clock) for key, clock in maps.items()}
    for key in maps if restore else ():
        for start, stop, lost in reversed(maps[key].skips()):
            clock = maps[key]
            for first, last, room in clock.inverse.skips():
                left, right = min(clock.inverse(first), start), max(clock.inverse(last), stop)
                if abs(room - lost) < JUMP and right - left < lost + SAME_LOSS:
                    # Another file has made room for this loss, a little to one side.
                    maps[key] = clock.until(left - RATE, right + RATE, clock)
                    break
            else:
                widen = Clock.shifted(0).until(start, stop + round(lost), Clock.shifted(-round(lost)))
                maps = {other: widen.then(each) for other, each in maps.items()}
    return maps


def _talk(group: dict[int, Clock], tracks: dict[int, Track], label: str) -> Talk:
    """Where any of a group holds talk, on the group's clock."""
    length = round(max(clock.inverse(tracks[source].samples) for source, clock in group.items()))
    centres = (np.arange(length // STEP) + 0.5) * STEP
    talk = np.zeros(len(centres), bool)
    for source, clock in group.items():
        active = np.pad(activity(tracks[source]), 1)
        talk |= active.take((clock.each(centres) // STEP).astype(int) + 1, mode="clip")
    return Talk(label, length, talk)
