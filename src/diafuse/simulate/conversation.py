"""Who talks when: turn-taking with the statistics of real meetings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from diafuse.dsp.units import RATE, Floats, to_samples
from diafuse.result.turns import Turn
from diafuse.simulate.speech import LONGEST_PAUSE, Voice

# Set so that turn lengths, silence and overlap resemble the AMI development meetings'. All in seconds.
MEDIAN_TURN = (2.2, 4.5)  # of whoever has the floor; drawn for each meeting
LONGEST_TURN = 45.0
BACKCHANNEL = (0.3, 1.0)
INTERJECTION = (1.0, 3.5)
PHRASE = (1.5, 7.0)  # between the short pauses inside a turn
OWN_GAP = 0.6  # the least between one speaker's turns
LEAST_TALK = 8.0  # for each speaker, in a meeting long enough for it
MARGIN = 0.3  # of silence at each end of the meeting

type Slot = tuple[float, float, int]  # start, end, speaker


@dataclass(frozen=True)
class Phrase:
    """Dry speech, and the sample of the meeting at which it starts."""

    start: int
    speaker: int
    audio: Floats  # (samples,)


def plan_meeting(rng: np.random.Generator, seconds: float, speakers: int, heated: bool = False) -> list[Slot]:
    """Pass the floor among unequally talkative people, while listeners put in a word.

    In a `heated` meeting they do so more often and for longer, and some get to say little else.
    """
    shares = rng.dirichlet(np.full(speakers, 1.2 if heated else 2.5)) + 0.1 / speakers
    liveliness, median, mean_gap = rng.uniform(0.15, 1), rng.uniform(*MEDIAN_TURN), rng.uniform(0.5, 2.2)
    rate, brief = (0.12 + 0.25 * liveliness, 0.62) if heated else (0.22 * liveliness, 0.72)  # of words put in
    owed = np.full(speakers, min(LEAST_TALK, 0.3 * seconds / speakers))
    free = np.zeros(speakers)  # when each may start again
    slots: list[Slot] = []
    now, last = MARGIN, seconds - MARGIN
    holder = previous = int(rng.integers(speakers))
    while True:
        length = float(np.clip(median * rng.lognormal(0, 0.95), 0.5, LONGEST_TURN))
        spare = last - now - (owed[owed > 0] + 1.5).sum()  # time not needed for those who have yet to talk
        if owed.max() > 0 and length + 1 > spare:
            holder = int(owed.argmax())
            length = owed[holder] + 0.5
        start = max(now, free[holder])
        end = min(start + length, last)
        if end - start < BACKCHANNEL[0]:
            return sorted(slots)
        slots.append((start, end, holder))
        owed[holder] -= end - start
        free[holder] = end + OWN_GAP

        for at in np.sort(rng.uniform(start, end, rng.poisson(rate * (end - start)))):
            listener = _choose(rng, np.sqrt(shares))
            stop = at + rng.uniform(*BACKCHANNEL if rng.random() < brief else INTERJECTION)
            if free[listener] <= at and stop <= last:
                slots.append((at, stop, listener))
                free[listener] = stop + OWN_GAP
                owed[listener] -= heated * 0.6 * (stop - at)

        odds = shares.copy()
        odds[previous] *= 2  # two people tend to go back and forth
        odds[holder] *= 0.6
        previous, holder = holder, _choose(rng, odds)
        if holder != previous and rng.random() < 0.15 + 0.4 * liveliness:
            now = end - min(rng.exponential(0.9), (end - start) / 2)
        else:
            gap = rng.exponential(4.0 if rng.random() < 0.06 else mean_gap)
            now = end + min(gap, max(spare - length, 0.1))


def speak(rng: np.random.Generator, slots: Sequence[Slot], voices: Sequence[Voice]) -> list[Phrase]:
    """Fill each slot with its speaker's next phrases, at a level that varies by speaker and by turn."""
    loudness = rng.uniform(-4, 4, len(voices))
    phrases = []
    for start, end, speaker in slots:
        gain = float(10 ** ((loudness[speaker] + rng.normal(0, 2)) / 20))
        phrases += [
            Phrase(at, speaker, gain * audio) for at, audio in _fill(rng, start, end, voices[speaker])
        ]
    return phrases


def reference(phrases: Sequence[Phrase], names: Sequence[str]) -> tuple[Turn, ...]:
    """The turns of the first `len(names)` speakers. A short pause between phrases counts as speech."""
    turns: list[Turn] = []
    for phrase in sorted(phrases, key=lambda phrase: (phrase.speaker, phrase.start)):
        if phrase.speaker < len(names):
            start, name = phrase.start / RATE, names[phrase.speaker]
            if turns and turns[-1].speaker == name and start - turns[-1].end <= LONGEST_PAUSE:
                start = turns.pop().start
            turns.append(Turn(start, (phrase.start + len(phrase.audio)) / RATE, name))
    return tuple(sorted(turns))


def _fill(rng: np.random.Generator, start: float, end: float, voice: Voice) -> Iterator[tuple[int, Floats]]:
    while end - start > 0.2:
        audio = voice.say(min(rng.uniform(*PHRASE), end - start))
        yield to_samples(start), audio
        start += len(audio) / RATE + rng.uniform(0.02, LONGEST_PAUSE - 0.01)


def _choose(rng: np.random.Generator, odds: Floats) -> int:
    return int(rng.choice(len(odds), p=odds / odds.sum()))
