"""Speakers' names in subtitles: telling them from the words, and matching them to the speakers found."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

NAME_KEY = "speaker_name"  # of a segment, from reading it until its words have speakers

_ANONYMOUS = re.compile(r"(?:speaker|spk)[ _-]?(?:\d+|[a-z])|[a-z]|s?\d+|unknown", re.IGNORECASE)
_BRACKETED = re.compile(r"\[(.+?)\]:(?:\s+|$)")  # as WhisperX and diafuse write it
_PREFIX = re.compile(r"(?:-|>>)?\s*([^\s:\uff1a][^:\uff1a!?]{0,62}?)\s?(?::(?:\s+|$)|\uff1a\s*)")


def is_anonymous(label: str) -> bool:
    """Whether a label, such as SPEAKER_00 or B, only tells speakers apart."""
    return bool(_ANONYMOUS.fullmatch(label))


def is_label(text: str) -> bool:
    """Whether a text is such a label and, unlike "I" or "12", could not be something said."""
    return is_anonymous(text) and len(text) > 4


def split_names(cues: Sequence[Sequence[str]], by_habit: bool) -> list[list[tuple[str | None, str]]]:
    """Each line of each cue as the name before it, if any, and its words.

    "Note: it is late" also has a colon, so what stands before one is a name only if the file shows a habit.
    """
    names = _habitual_names(cues) if by_habit else set()

    def split(line: str) -> tuple[str | None, str]:
        found = _BRACKETED.match(line) or _PREFIX.match(line)
        if found and (found.re is _BRACKETED or found[1] in names):
            return found[1], line[found.end() :]
        return None, line

    return [list(map(split, lines)) for lines in cues]


def _habitual_names(cues: Sequence[Sequence[str]]) -> set[str]:
    def prefix(line: str) -> str | None:
        return found[1] if not _BRACKETED.match(line) and (found := _PREFIX.match(line)) else None

    firsts = [prefix(lines[0]) for lines in cues if lines]
    counts = Counter(filter(None, (prefix(line) for lines in cues for line in lines)))
    proper = {name for name in counts if _is_proper(name)}
    if len(firsts) > 1 and all(firsts) and len(set(firsts)) < len(firsts):  # Zoom's names may be anything
        return {*filter(None, firsts), *(name for name in proper if counts[name] > 1)}
    if firsts and firsts[0] in proper:  # then perhaps only where the speaker changes
        takes_turns = len(proper) > 1 and any(counts[name] > 1 for name in proper)
        if takes_turns or all(" " in name for name in proper) or 2 * counts.total() >= max(len(firsts), 3):
            return proper
    return set(filter(is_label, counts))


def _is_proper(name: str) -> bool:
    """Whether this is spelled like a name: a few words, with a capital at either end, as in Ann de Vries."""
    words = re.sub(r"\(.*\)", "", name).split()
    return 0 < len(words) <= 5 and not words[0][0].islower() and not words[-1][0].islower()


def matched(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, float]]:
    """From each word's (name, speaker): the speaker that each name is, and its share of the name's words.

    A name is a speaker's if each has most of the other's words, so one login for a whole room names one
    person at most.
    """
    together = Counter(pairs)
    by_name, by_speaker = Counter[str](), Counter[str]()
    for (name, speaker), count in together.items():
        by_name[name] += count
        by_speaker[speaker] += count
    return {
        name: (speaker, count / by_name[name])
        for (name, speaker), count in together.items()
        if 2 * count > max(by_name[name], by_speaker[speaker])
    }
