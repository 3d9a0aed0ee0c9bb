"""People who move from one channel group to another, as when a guest drops out and dials in again."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from diafuse.dsp.units import Bools, Floats, Ints
from diafuse.methods.fused import config
from diafuse.methods.fused.features import Features
from diafuse.methods.fused.speakers import Speakers
from diafuse.models.embedder import centroid


def link(groups: Sequence[Features], found: Sequence[Speakers]) -> Ints:
    """Which person, from 0, each of the groups' speakers is: (speakers,).

    Separate channels are better evidence than a voice, so two who converse stay apart however alike they are.
    """
    speakers = [(index, label) for index, own in enumerate(found) for label in range(len(own))]
    starts = [groups[index].segments.spans[found[index].labels == label, 0] for index, label in speakers]
    people = np.arange(len(speakers))
    for (one, (here, its)), (other, (there, theirs)) in combinations(enumerate(speakers), 2):
        if here == there or not groups[here].embeddings.available:
            continue
        sides = [
            np.concatenate([starts[row] for row in np.flatnonzero(people == people[s])]) for s in (one, other)
        ]
        if _handovers(*sides) <= config.MOST_HANDOVERS and (
            _voice(groups[here], found[here], its) @ _voice(groups[there], found[there], theirs)
            >= config.LINKED_COSINE
        ):
            people[people == people[other]] = people[one]
    return np.unique(people, return_inverse=True)[1]


def as_people(people: Ints, speech: Bools, confidence: Floats) -> tuple[Bools, Floats]:
    """The rows of `resegment`, with one for each person."""
    rows = [people == who for who in np.unique(people)]
    if len(rows) == len(people):
        return speech, confidence
    talks = speech.reshape(*confidence.shape, -1).any(axis=2)
    return (
        np.stack([speech[own].any(axis=0) for own in rows]),
        np.stack([(confidence[own] * talks[own]).max(axis=0) for own in rows]),
    )


def _handovers(ones: Ints, others: Ints) -> int:
    """How often, in time, a segment of one is followed by a segment of the other. Given are their starts."""
    return int(np.count_nonzero(np.diff(np.argsort(np.r_[ones, others], kind="stable") < len(ones))))


def _voice(group: Features, speakers: Speakers, label: int) -> Floats:
    group.embeddings.fill(
        speakers.labels, np.array([label]), config.LINKED_SEGMENTS, speakers.similarity.fused
    )
    own = speakers.labels == label
    return centroid(group.embeddings.vectors[own], group.segments.seconds[own])
