"""Plain text and Markdown, for people to read, and the plain forms that NVivo and MAXQDA import."""

import re

from diafuse.formats.clock import clock
from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import Utterance, by_paragraph, by_turn

# What can open inline markup in CommonMark or on GitHub. Every line starts with our own text, so nothing
# that matters only there needs escaping, and nor does the underscore inside SPEAKER_00.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])")
_BOM = "\ufeff"  # without it, programs on Windows take UTF-8 for the local code page


def text(result: Result) -> str:
    """`[0:01:05] Ann Lee: What she said.` for each paragraph; without a transcript, `[from - to] Ann Lee`."""
    lines = [
        f"[{when(said)}] {one_line(said.speaker)}{': ' * bool(said.text)}{said.text}\n"
        for said in by_paragraph(result)
    ]
    return ("\n" if result.transcript else "").join(lines)


def markdown(result: Result) -> str:
    """The same paragraphs under a title, with the speakers in bold."""
    paragraphs = [
        f"**{_escaped(said.speaker)}** ({when(said)}){': ' * bool(said.text)}{_escaped(said.text)}\n"
        for said in by_paragraph(result)
    ]
    return "\n".join([f"# {_escaped(result.name)}\n", *paragraphs])


def maxqda(result: Result) -> str:
    """`[00:01:05] Ann Lee: What she said.` for each turn. MAXQDA ends a name at its first colon."""
    lines = (
        f"[{clock(turn.start)}] {one_line(turn.speaker).replace(':', '\ua789')}: {turn.text}".rstrip() + "\n"
        for turn in _spoken_turns(result)
    )
    return _BOM + "\n".join(lines)


def nvivo(result: Result) -> str:
    """A line for each turn, with tabs between its timespan, speaker and content. NVivo counts in tenths."""
    rows = (
        f"{clock(turn.start, 1)}-{clock(turn.end + 0.099, 1)}\t{one_line(turn.speaker)}\t{turn.text}\n"
        for turn in _spoken_turns(result)
    )
    return f"{_BOM}Timespan\tSpeaker\tContent\n{''.join(rows)}"


def _spoken_turns(result: Result) -> list[Utterance]:
    return [turn for turn in by_turn(result) if turn.text or result.transcript is None]


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def when(said: Utterance) -> str:
    """When words begin; or, for a turn without any, from when to when it lasts."""
    start, end = (clock(time, hour_digits=1) for time in (said.start, said.end))
    return start if said.text else f"{start} - {end}"
