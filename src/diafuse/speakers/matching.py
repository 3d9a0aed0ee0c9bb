"""Which known voice, if any, each speaker is: surely, perhaps, or none. A wrong name costs more than none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from diafuse.errors import InputError
from diafuse.result import Result
from diafuse.result.turns import Turn, talk_time
from diafuse.speakers.labels import REMEMBERED, is_anonymous, relabelled, with_suggestions
from diafuse.speakers.scoring import normalised
from diafuse.speakers.voices import ONE_PERSON, Voices

# Normalised scores, on the scale of CAM++'s cosines, set on simulated meetings.
SURE = 0.55  # among CROWD voices, about one stranger in 300 scores more
CROWD, GROWTH = 10, 0.025  # with more voices, SURE rises by GROWTH ln(voices / CROWD), as each is a chance
SUGGESTED = 0.45
LEAST_LEAD = 0.05  # over the next name, for a match to be sure
DOUBT_BELOW, DOUBT_ABOVE = 0.2, 0.05  # around SURE, where embedding more speech may change the verdict
MOST_OVERLAP = 0.1  # of the shorter one's talk, for two speakers to share a name; nobody talks over themself


@dataclass(frozen=True)
class Matches:
    """The verdicts on a result's anonymous speakers. Those in neither mapping are unknown."""

    sure: dict[str, str] = field(default_factory=dict)
    suggested: dict[str, str] = field(default_factory=dict)
    doubtful: list[str] = field(default_factory=list)


def match(result: Result, voices: Voices) -> Matches:
    """Each name goes to its best match first. Names already given stay, and are not given again."""
    names, speakers = sorted(voices.embeddings), [s for s in result.speakers if s in result.embeddings]
    matches, scale = Matches(), voices.scale
    if not (names and speakers):
        return matches
    known = np.stack([voices.embeddings[name] for name in names])
    own = np.stack([scale.restored(result.embeddings[speaker]) for speaker in speakers])
    if known.shape[1] != own.shape[1]:
        raise InputError(f"{result.name}: its embeddings and the known voices' differ in length")
    scores, alike = normalised(scale.likeness(own @ known.T)), scale.likeness(own @ own.T)
    sure = SURE + GROWTH * math.log(max(len(names) / CROWD, 1)) if scale.known else math.inf

    for speaker, row in zip(speakers, scores, strict=True):  # labelled by this library before
        name = voices.aliases.get(speaker, speaker)
        if REMEMBERED.fullmatch(speaker) and name in names and row[names.index(name)] >= SUGGESTED:
            matches.sure[speaker] = name
    holders = {name: speaker for speaker, name in matches.sure.items()}
    holders |= {s: s for s in result.speakers if not is_anonymous(result, s)}

    for index in np.argsort(-scores.max(axis=1), kind="stable").tolist():
        speaker, row = speakers[index], scores[index]
        if speaker in matches.sure or not is_anonymous(result, speaker):
            continue
        name, score = names[row.argmax()], row.max()
        if sure - DOUBT_BELOW <= score < sure + DOUBT_ABOVE:
            matches.doubtful.append(speaker)
        holder = holders.get(name)
        if score < SUGGESTED or (holder and _overlap(result, speaker, holder) > MOST_OVERLAP):
            continue
        # A label is no rival: it may be this same person, from a meeting in which they were not recognised.
        rivals = [
            names[i] for i in np.flatnonzero(row > score - LEAST_LEAD) if not REMEMBERED.fullmatch(names[i])
        ]
        free = not holder or (
            holder in speakers and min(score, alike[index, speakers.index(holder)]) >= ONE_PERSON
        )
        if score >= sure and len(rivals) <= 1 and free:
            matches.sure[speaker] = name
            holders.setdefault(name, speaker)
        else:
            matches.suggested[speaker] = name
    return matches


def with_matches(result: Result, voices: Voices, matches: Matches, labels: Mapping[str, str]) -> Result:
    """Apply the sure matches and some new `labels`, and list the suggestions in place of earlier ones."""
    names = {**matches.sure, **labels}
    unused = (label for n in count() if (label := f"SPEAKER_{n:02}") not in result.speakers)
    for speaker in result.speakers:  # a label that this library has given to someone else is given up
        if speaker not in names and speaker in names.values() and is_anonymous(result, speaker):
            names[speaker] = next(unused)
    result = replace(result, notes=tuple(dict.fromkeys([*result.notes, *voices.notes])))
    return relabelled(with_suggestions(result, matches.suggested), names)


def with_known_names(result: Result, voices: Voices) -> Result:
    """Name the anonymous speakers whose embeddings surely match a known voice."""
    return with_matches(result, voices, match(result, voices), {})


def _overlap(result: Result, *pair: str) -> float:
    """The share of the shorter speaker's talk in which the other talks too."""
    turns = [turn for turn in result.turns if turn.speaker in pair]
    seconds = talk_time(turns).values()
    either = sum(talk_time(Turn(turn.start, turn.end, "") for turn in turns).values())
    return (sum(seconds) - either) / (min(seconds) or 1) if len(seconds) > 1 else 0.0
