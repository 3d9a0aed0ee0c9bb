"""Where each unbroken run of decoded audio belongs on the player's clock."""

from collections.abc import Sequence
from dataclasses import dataclass

LOOK_AHEAD_SECONDS = 30.0  # a jump that is undone within this much audio was a wrong timestamp
LOOK_AHEAD_RUNS = 200
OVERLAP_SECONDS = 0.5  # a longer step back is a clock that was reset, as in chained or concatenated streams
JITTER_SECONDS = 0.02  # of a live recording, whose packets are stamped as they arrive
SLACK_SECONDS = 0.002  # Matroska and ASF round timestamps to the millisecond


@dataclass(frozen=True)
class Stamp:
    """What the container says of a run."""

    time: float | None
    duration: float


def agrees(time: float, expected: float, frame: float) -> bool:
    """Whether a timestamp is too close to what was expected for a frame of that length to be missing."""
    return abs(time - expected) <= max(SLACK_SECONDS, min(frame / 2, JITTER_SECONDS))


def place(stamps: Sequence[Stamp], latest: float) -> list[float]:
    """The start of each run in seconds. Gaps stay gaps; wrong timestamps and resets do not move the clock.

    A run's *lead* is its timestamp less the audio before it: the time lost so far, which should only grow.
    No timestamp after `latest` is believed.
    """
    played, leads = [0.0], []
    for stamp in stamps:
        leads.append(None if stamp.time is None or stamp.time > latest else stamp.time - played[-1])
        played.append(played[-1] + stamp.duration)
    starts, lost, reset = [], 0.0, 0.0
    for run, lead in enumerate(leads):
        if lead is not None:
            lead += reset
            ahead = []
            for later in range(run + 1, min(run + LOOK_AHEAD_RUNS, len(leads))):
                if played[later] - played[run] > LOOK_AHEAD_SECONDS:
                    break
                if (other := leads[later]) is not None and other + reset >= lost - SLACK_SECONDS:
                    ahead.append(other + reset)
            if lead >= lost:
                lead = min([lead, *ahead])
            elif ahead:
                lead = lost
            elif lead < lost - OVERLAP_SECONDS:
                reset, lead = reset + lost - lead, lost
            if abs(lead - lost) > SLACK_SECONDS:
                lost = lead
        starts.append(played[run] + lost)
    return starts
