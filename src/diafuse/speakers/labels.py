"""The labels that stand in for a name, and the names that are suggested for them."""

import re
from collections.abc import Mapping
from dataclasses import replace

from diafuse.result import Result

REMEMBERED = re.compile(r"VOICE_\d+")  # one person, in every meeting that a library remembers
UNNAMED = re.compile(r"(SPEAKER|VOICE)_\d+")


def is_anonymous(result: Result, speaker: str) -> bool:
    """Whether a label is open to a name. All of an RTTM file's are, as every tool has labels of its own."""
    return result.method is None or bool(UNNAMED.fullmatch(speaker))


def with_suggestions(result: Result, suggestions: Mapping[str, str]) -> Result:
    """The result with these suggested names and a note of each, in place of any that it had."""
    stale = _notes(result.suggestions)
    notes = (*(note for note in result.notes if note not in stale), *_notes(suggestions))
    return replace(result, suggestions=suggestions, notes=notes)


def relabelled(result: Result, names: Mapping[str, str]) -> Result:
    """`Result.rename`, but a suggestion and its note follow a speaker to a new label, and end with a name."""
    suggestions = {
        label: suggested
        for speaker, suggested in result.suggestions.items()
        if (label := names.get(speaker, speaker)) == speaker or UNNAMED.fullmatch(label)
    }
    return with_suggestions(with_suggestions(result, {}).rename(names), suggestions)


def _notes(suggestions: Mapping[str, str]) -> list[str]:
    return [f"{speaker} may be {name}, but the match is not sure" for speaker, name in suggestions.items()]
