"""Diarization and Jaccard error rates of one recording, as NIST's md-eval and dscore define them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from diafuse.dsp.units import Bools, Floats
from diafuse.scoring.table import Table

JACCARD_FRAME = 0.01  # seconds; dscore counts JER in frames

type Region = tuple[float, float]  # start and end in seconds


@dataclass(frozen=True)
class Score:
    """Errors in seconds of speaker time. Scores add up, so a corpus's is `sum(scores, Score())`."""

    speech: float = 0.0  # in the reference, counted once for each speaker
    miss: float = 0.0
    false_alarm: float = 0.0
    confusion: float = 0.0
    jaccard: float = 0.0  # the sum over the reference's speakers of an error from 0 to 1
    reference_speakers: int = 0
    system_speakers: int = 0
    files: Mapping[str, Score] = field(default_factory=dict, repr=False, hash=False)  # by recording
    notes: tuple[str, ...] = ()  # recordings that had no partner, a line each

    @property
    def der(self) -> float:
        """The diarization error rate in percent. It can pass 100."""
        return self.percent(self.miss + self.false_alarm + self.confusion)

    @property
    def jer(self) -> float:
        """The Jaccard error rate in percent: the mean over the reference's speakers."""
        if not self.reference_speakers:
            return 100.0 if self.system_speakers else 0.0
        return 100 * self.jaccard / self.reference_speakers

    def percent(self, seconds: float) -> float:
        """Seconds as a percentage of the reference's speech. With no speech, any error is 100."""
        return 100 * seconds / self.speech if self.speech else 100.0 * (seconds > 0)

    def as_dict(self) -> dict[str, Any]:
        """For JSON: the rates and DER's three parts in percent, and the same for each recording."""
        parts = {"miss": self.miss, "false_alarm": self.false_alarm, "confusion": self.confusion}
        figures: dict[str, Any] = {
            "der": self.der,
            **{part: self.percent(seconds) for part, seconds in parts.items()},
            "jer": self.jer,
            "speech_seconds": self.speech,
            "reference_speakers": self.reference_speakers,
            "system_speakers": self.system_speakers,
        }
        if self.files:
            figures["files"] = {name: score.as_dict() for name, score in self.files.items()}
            figures["notes"] = list(self.notes)
        return figures

    def __add__(self, other: Score) -> Score:
        shared = {name: self.files[name] + own for name, own in other.files.items() if name in self.files}
        return Score(
            self.speech + other.speech,
            self.miss + other.miss,
            self.false_alarm + other.false_alarm,
            self.confusion + other.confusion,
            self.jaccard + other.jaccard,
            self.reference_speakers + other.reference_speakers,
            self.system_speakers + other.system_speakers,
            {**self.files, **other.files, **shared},
            self.notes + other.notes,
        )


def compare(
    reference: Table,
    system: Table,
    regions: Sequence[Region] | None,
    collar: float,
    skip_overlap: bool,
) -> Score:
    """Score one recording within `regions`, or everywhere.

    Time is cut at every boundary. In a stretch with R reference and S system speakers, C of them paired,
    miss is max(R - S, 0), false alarm max(S - R, 0) and confusion min(R, S) - C. As in md-eval, speakers
    are paired before collars and overlap are taken out.
    """
    truth, found = reference.spans, system.spans
    boundaries = truth[truth[:, 1] > truth[:, 0]].ravel() if collar else np.empty(0)
    collars = boundaries[:, None] + [-collar, collar]
    wanted = np.array(regions or [], float).reshape(-1, 2)
    edges = np.unique(np.concatenate([truth, found, collars, wanted]))

    inside = True if regions is None else _covered(edges, wanted)
    seconds = np.diff(edges) * inside
    talking, claimed = _activity(edges, reference, seconds), _activity(edges, system, seconds)
    rows, columns = linear_sum_assignment((talking * seconds) @ claimed.T, maximize=True)
    r, s, c = talking.sum(axis=0), claimed.sum(axis=0), (talking[rows] & claimed[columns]).sum(axis=0)

    scored = seconds * ~(_covered(edges, collars) | (skip_overlap & (r > 1)))
    frames = np.diff(np.ceil(np.round(edges / JACCARD_FRAME, 6))) * inside
    return Score(
        speech=float(scored @ r),
        miss=float(scored @ np.maximum(r - s, 0)),
        false_alarm=float(scored @ np.maximum(s - r, 0)),
        confusion=float(scored @ (np.minimum(r, s) - c)),
        jaccard=_jaccard(talking, claimed, frames),
        reference_speakers=len(talking),
        system_speakers=len(claimed),
    )


def _jaccard(talking: Bools, claimed: Bools, frames: Floats) -> float:
    """The least sum over reference speakers of 1 - intersection / union, 1 for one left unpaired."""
    both = (talking * frames) @ claimed.T
    either = (talking @ frames)[:, None] + claimed @ frames - both
    alike = both / np.maximum(either, 1)
    return len(talking) - float(alike[linear_sum_assignment(alike, maximize=True)].sum())


def _covered(edges: Floats, spans: Floats) -> Bools:
    """Which stretches between edges lie in any of (spans, 2) -> (edges - 1,)."""
    begun, ended = (np.searchsorted(np.sort(times), edges[:-1], "right") for times in spans.T)
    return begun > ended


def _activity(edges: Floats, turns: Table, seconds: Floats) -> Bools:
    """Who talks in each stretch, for the speakers with any time that counts -> (speakers, edges - 1)."""
    changes = np.zeros((turns.speakers.max(initial=0) + 1, len(seconds) + 1), int)
    np.add.at(changes, (turns.speakers[:, None], np.searchsorted(edges, turns.spans)), [1, -1])
    active = changes[:, :-1].cumsum(axis=1) > 0
    return active[active @ seconds > 0]
