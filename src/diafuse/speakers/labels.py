"""The labels that stand in for a name."""

import re

from diafuse.result import Result

REMEMBERED = re.compile(r"VOICE_\d+")  # one person, in every meeting that a library remembers
UNNAMED = re.compile(r"(SPEAKER|VOICE)_\d+")


def is_anonymous(result: Result, speaker: str) -> bool:
    """Whether a label is open to a name. All of an RTTM file's are, as every tool has labels of its own."""
    return result.method is None or bool(UNNAMED.fullmatch(speaker))
