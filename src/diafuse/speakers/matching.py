"""Which known voice, if any, each speaker is. A wrong name costs more than none."""

from dataclasses import replace

import numpy as np

from diafuse.errors import InputError
from diafuse.result import Result
from diafuse.result.turns import Turn, talk_time
from diafuse.speakers.voices import ANONYMOUS, Voices

# Cosines between CAM++ embeddings with no negative part, set on simulated meetings. Unrelated voices give
# about 0.5, and one voice in two rooms 0.8.
LEAST_MATCH = 0.68
LEAST_LEAD = 0.025  # over the next name: the best of many strangers may match, but seldom stands out;
LEAD_GROWTH = 0.01  # more by this times the log of the number of names, as each is a chance of that
SAME_VOICE = 0.75  # for two speakers to share a name: of each with the name, and with each other
MOST_OVERLAP = 0.1  # of the shorter one's talk, likewise; nobody talks over themself


def with_known_names(result: Result, voices: Voices) -> Result:
    """Name the anonymous speakers whose embeddings match a known voice. Names already given stay."""
    names, speakers = list(voices.embeddings), [s for s in result.speakers if s in result.embeddings]
    notes = list(voices.notes)
    if not speakers:
        return replace(result, notes=(*result.notes, *notes))
    known = np.array(list(voices.embeddings.values()))
    own = np.array([result.embeddings[s] for s in speakers])
    if known.shape[1] != own.shape[1]:
        raise InputError(f"{result.name}: its embeddings and the known voices' differ in length")
    scores, alike = own @ known.T, own @ own.T

    lead = LEAST_LEAD + LEAD_GROWTH * np.log(len(names))
    holders = {name: name for name in result.speakers}  # who has each name
    given = {}
    for row in np.argsort(-scores.max(axis=1), kind="stable").tolist():
        speaker, (best, *others) = speakers[row], np.argsort(-scores[row], kind="stable").tolist()
        name, score = names[best], scores[row, best]
        if score < LEAST_MATCH or not is_anonymous(result, speaker):
            continue
        if others and score - scores[row, others[0]] < lead:
            if scores[row, others[0]] >= LEAST_MATCH:
                notes.append(f"{speaker} sounds like both {name} and {names[others[0]]}, so was not named")
        elif (holder := holders.setdefault(name, speaker)) == speaker or (
            holder in speakers
            and min(score, alike[row, speakers.index(holder)]) >= SAME_VOICE
            and _overlap(result, speaker, holder) <= MOST_OVERLAP
        ):
            given[speaker] = name
    return replace(result.rename(given), notes=(*result.notes, *notes))


def is_anonymous(result: Result, speaker: str) -> bool:
    """Whether a label is open to a name. All of an RTTM file's are, as every tool has labels of its own."""
    return result.method is None or bool(ANONYMOUS.fullmatch(speaker))


def _overlap(result: Result, *pair: str) -> float:
    """The share of the shorter speaker's talk in which the other talks too."""
    turns = [turn for turn in result.turns if turn.speaker in pair]
    seconds = talk_time(turns).values()
    either = sum(talk_time(Turn(turn.start, turn.end, "") for turn in turns).values())
    return (sum(seconds) - either) / min(seconds) if len(seconds) > 1 else 0.0
