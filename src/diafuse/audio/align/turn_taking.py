"""Placing isolated tracks, which have no sound in common, by how their talk takes turns.

People in one conversation talk at once far less than chance would have it. So each second of overlap that a
lag saves is evidence for that lag, and is weighed against how recorders are usually started and stopped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diafuse.audio.channels import BLOCK
from diafuse.audio.track import POWER_FRAME
from diafuse.dsp.fourier import fast_size, rfft
from diafuse.dsp.frames import runs
from diafuse.dsp.units import RATE, Bools, Floats, Ints
from diafuse.errors import InputError

STEP = BLOCK * POWER_FRAME  # samples for each value of a track's talk
SECOND = RATE / STEP  # steps
PAUSE = 2  # steps; a silence no longer than this is part of a turn
BACKCHANNEL = 6  # steps (1.5 s); shorter talk is often meant to overlap, and counts half
NATS = 1.0  # of evidence, for each second of overlap less than chance
USUAL_SAVING = 0.25  # of the overlap that chance gives; a lag that saves less has evidence against it
# How likely a track is, before its talk is seen, to start with the others, to end with them, or neither.
STARTS_TOGETHER, ENDS_TOGETHER, NEITHER = 0.6, 0.3, 0.1
NEITHER_IF_AS_LONG = 0.01
TYPICAL_LAG = 10 * SECOND  # of the Cauchy distribution that "neither" follows
UNRELATED = 0.05  # the same for a track of another meeting
NEAR = 4  # steps (1 s) within which lags count as one
SURE = 0.95  # of a start, for a track to be moved there
CERTAIN = 0.999  # of a start, for unequal lengths to go unremarked; and against it, for a refusal

# Shares of the time.
LISTENER = 0.2  # someone who talks less may say only "mm-hm" over the others
CROWDED = 0.55  # two tracks that both talk more are not two people in one conversation
RESTLESS = 0.9  # a track that sounds for more, as noise under automatic gain does, shows no turns
TAKING_TURNS = 0.82  # overlap, as a share of what chance would give; unrelated files have 1
SHORTEST = 5 * RATE  # samples; in less, nothing shows whether files belong together


@dataclass(frozen=True)
class Talk:
    """When a file, or a group of files with sound in common, holds talk."""

    label: str
    samples: int
    active: Bools  # (steps,)


@dataclass(frozen=True)
class _Belief:
    """What the others' talk says of one track."""

    start: int  # the likeliest, in samples
    chance: float  # that it starts about there
    stay: float  # that it starts about where it was put
    overlap: float  # where it was put, as a share of chance
    others: float  # the share of the time in which they talk


def place(tracks: Sequence[Talk]) -> tuple[list[int], list[str]]:
    """Each track's start in samples, and warnings. They start together unless their talk says otherwise."""
    long = [index for index, each in enumerate(tracks) if each.samples >= SHORTEST]
    calm = [index for index in long if tracks[index].active.mean() <= RESTLESS]
    judged = calm if len(calm) > 1 else long if len(long) > 1 else []
    floors, starts = {index: _floor(tracks[index].active) for index in judged}, [0] * len(tracks)
    for _ in range(len(tracks) + 1):
        beliefs = {index: _belief(index, tracks, floors, starts) for index in judged}
        movers = [index for index, each in beliefs.items() if each.chance > SURE and each.stay < 1 - SURE]
        if not movers:
            break
        index = min(movers, key=lambda index: (beliefs[index].stay, tracks[index].samples))
        starts[index] = beliefs[index].start
        earliest = min(starts[index] for index in judged)
        starts = [start - earliest * (index in judged) for index, start in enumerate(starts)]
    _check_one_meeting(tracks, beliefs)
    return starts, _warnings(tracks, beliefs, starts)


def _check_one_meeting(tracks: Sequence[Talk], beliefs: dict[int, _Belief]) -> None:
    shares = {index: tracks[index].active.mean() for index in beliefs}
    crowded = [index for index, share in shares.items() if share > CROWDED]
    nobody_fits = all(belief.stay < 1 - CERTAIN for belief in beliefs.values())
    for index, belief in beliefs.items():
        if belief.overlap < TAKING_TURNS or min(shares[index], belief.others) < LISTENER:
            continue
        if nobody_fits or (index in crowded and len(crowded) > 1):
            others = [tracks[other].label for other in beliefs if other != index]
            raise InputError(
                f"{tracks[index].label} and {others[0] if len(others) == 1 else 'the other files'} have no "
                "sound in common and do not take turns, so they seem to be different meetings: use `diafuse "
                "batch` for those, --join for a recorder's consecutive parts, or --offsets to give start "
                "times by hand"
            )


def _warnings(tracks: Sequence[Talk], beliefs: dict[int, _Belief], starts: Sequence[int]) -> list[str]:
    notes = [
        f"{track.label}: no sound in common with the others; by its turns, it starts at {start / RATE:.1f} s"
        for track, start in zip(tracks, starts, strict=True)
        if start
    ]
    ends = [start + track.samples for track, start in zip(tracks, starts, strict=True)]
    unsure = [
        track.label
        for index, track in enumerate(tracks)
        if not starts[index]
        if (stay := beliefs[index].stay if index in beliefs else SURE) < CERTAIN
        if max(ends) - ends[index] >= RATE or (stay < 0.5 and track.active.mean() >= LISTENER)
    ]
    if unsure:
        notes.append(
            f"{', '.join(unsure)}: no sound in common with the others, and no clear turn-taking, so taken to "
            "start with them; if not, give --offsets, or use `diafuse batch` for different meetings"
        )
    return notes


def _floor(talk: Bools) -> Floats:
    """How firmly someone holds the floor at each step: 0, 1/2 or 1."""
    talk, floor = talk.copy(), np.zeros(len(talk), np.float32)
    for start, stop in runs(~talk).tolist():
        talk[start:stop] = stop - start <= PAUSE
    for start, stop in runs(talk).tolist():
        floor[start:stop] = 1 if stop - start >= BACKCHANNEL else 0.5
    return floor


def _belief(index: int, tracks: Sequence[Talk], floors: dict[int, Floats], starts: Sequence[int]) -> _Belief:
    """The posterior over one track's start, with the others where they are."""
    others = [other for other in floors if other != index]
    end = max(starts[other] + tracks[other].samples for other in others)
    theirs = np.zeros(end // STEP, np.float32)
    for other in others:
        span = theirs[starts[other] // STEP :][: len(floors[other])]
        np.maximum(span, floors[other][: len(span)], out=span)
    lags, overlap, by_chance = _overlaps(floors[index], theirs)
    evidence = NATS / SECOND * ((1 - USUAL_SAVING) * by_chance - overlap)

    now, ending = round(starts[index] / STEP), round((end - tracks[index].samples) / STEP)
    prior = 1 / (np.pi * TYPICAL_LAG * (1 + ((lags - now) / TYPICAL_LAG) ** 2))
    prior *= NEITHER_IF_AS_LONG if abs(ending - now) <= 1 else NEITHER
    prior[lags == now] += STARTS_TOGETHER
    prior[lags == ending] += ENDS_TOGETHER
    top = max(float(evidence.max()), 0)
    posterior, unrelated = prior * np.exp(evidence - top), UNRELATED * np.exp(-top)
    total = posterior.sum() + unrelated

    best = int(lags[posterior.argmax()])
    chance, stay = (float(posterior[np.abs(lags - at) <= NEAR].sum() / total) for at in (best, now))
    start = end - tracks[index].samples if abs(best - ending) <= NEAR // 2 else best * STEP
    ratio = float(overlap[lags == now].sum()) / max(float(by_chance[lags == now].sum()), 1e-6)
    return _Belief(start, chance, stay, ratio, float(np.mean(theirs > 0)))


def _overlaps(ours: Floats, theirs: Floats) -> tuple[Ints, Floats, Floats]:
    """Each step of theirs at which ours may start, the overlap there, and the overlap that chance gives."""
    size, lags = fast_size(len(ours) + len(theirs)), np.arange(1 - len(ours), len(theirs))
    spectra = [rfft(np.array([each, np.ones_like(each)], float), size) for each in (ours, theirs)]
    (both, own), (their, shared) = np.fft.irfft(spectra[0].conj()[:, None] * spectra[1], size)[..., lags]
    return lags, both, own * their / shared  # each over the steps that the two have in common
