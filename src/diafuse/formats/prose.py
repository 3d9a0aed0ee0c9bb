"""Plain text and Markdown, for people to read."""

import re

from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import Utterance, by_paragraph

# What can open inline markup in CommonMark or on GitHub. Every line starts with our own text, so nothing
# that matters only there needs escaping, and nor does the underscore inside SPEAKER_00.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])")


def text(result: Result) -> str:
    """`[0:01:05] Ann Lee: What she said.` for each paragraph; without a transcript, `[from - to] Ann Lee`."""
    lines = [
        f"[{_when(said)}] {one_line(said.speaker)}{': ' * bool(said.text)}{said.text}\n"
        for said in by_paragraph(result)
    ]
    return ("\n" if result.transcript else "").join(lines)


def markdown(result: Result) -> str:
    """The same paragraphs under a title, with the speakers in bold."""
    paragraphs = [
        f"**{_escaped(said.speaker)}** ({_when(said)}){': ' * bool(said.text)}{_escaped(said.text)}\n"
        for said in by_paragraph(result)
    ]
    return "\n".join([f"# {_escaped(result.name)}\n", *paragraphs])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _when(said: Utterance) -> str:
    return _clock(said.start) if said.text else f"{_clock(said.start)} - {_clock(said.end)}"


def _clock(seconds: float) -> str:
    minutes, whole = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole:02}"
