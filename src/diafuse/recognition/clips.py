"""Stretches joined into clips, and the way back from a clip's clock to the recording's.

Whisper pays for 30 s whatever it is given, and invents words in short audio, so a clip is as full as can be.
"""

from collections.abc import Iterable, Sequence
from copy import replace

import numpy as np

from diafuse.dsp.units import RATE, Floats
from diafuse.recognition import TimedWord
from diafuse.recognition.stretches import CLIP, Stretch
from diafuse.result.turns import Turn
from diafuse.result.words import Word
from diafuse.transcript.attribution import speakers_of

type Clip = list[Stretch]

GAP = RATE * 3 // 10  # samples of silence between stretches
LEVEL = 0.05  # root mean square, to which a clip is brought
SHORTEST_WORD = 0.02  # seconds
LONGEST_WORD = 1.0  # seconds; a longer one has taken in what came before it
WORD_TAIL = 0.3  # seconds of a word that say where it lies; its start often takes in the pause before it


def pack(stretches: Iterable[Stretch]) -> list[Clip]:
    """Clips in order of start. A speaker's stretches follow each other, each the next one's context."""
    clips: list[Clip] = []
    room = -1
    for stretch in sorted(stretches, key=lambda each: (_lone_speaker(each), each.start)):
        if stretch.samples > room:
            clips.append([])
            room = CLIP
        clips[-1].append(stretch)
        room -= stretch.samples + GAP
    return sorted(clips, key=lambda clip: clip[0].start)


def join(sounds: Sequence[Floats]) -> Floats:
    """A clip's samples, from those of its stretches."""
    clip = np.concatenate([np.pad(sound, (0, GAP)) for sound in sounds])[:-GAP]
    return clip * np.float32(LEVEL / (clip.std() or 1))


def unpack(words: Sequence[TimedWord], clip: Clip) -> list[list[TimedWord]]:
    """Each stretch's words, in seconds of the recording.

    Times are rough at a join, so words find their stretch as they find their speaker: by the sentence.
    """
    places, start = [], 0
    for index, stretch in enumerate(clip):
        places.append(Turn(start / RATE, (start + stretch.samples) / RATE, str(index)))
        start += stretch.samples + GAP
    tails = [Word(word.text, max(word.start, word.end - WORD_TAIL), word.end, "") for word in words]
    found: list[list[TimedWord]] = [[] for _ in clip]
    for word, index in zip(words, map(int, speakers_of(tails, places)), strict=True):
        own, shift = found[index], clip[index].start / RATE - places[index].start
        first, last = clip[index].start / RATE, clip[index].stop / RATE
        end = min(max(word.end + shift, first + WORD_TAIL, own[-1].end + SHORTEST_WORD if own else 0), last)
        begin = min(max(word.start + shift, end - LONGEST_WORD), end - SHORTEST_WORD, last - WORD_TAIL)
        own.append(replace(word, start=max(begin, own[-1].end if own else first), end=end))
    return found


def _lone_speaker(stretch: Stretch) -> str:
    return stretch.spans[0].speaker if len(stretch.speakers) == 1 else ""
