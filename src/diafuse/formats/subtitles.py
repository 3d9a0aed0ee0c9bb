"""SRT and WebVTT: a cue for each segment of the transcript, cut where the speaker changes."""

import html
import re
from pathlib import Path

from diafuse.errors import InputError
from diafuse.formats.clock import clock
from diafuse.formats.entries import entry, result_of
from diafuse.result import Result
from diafuse.result.text import WORD_JOINER, one_line
from diafuse.transcript.cues import read_cues
from diafuse.transcript.names import NAME_KEY
from diafuse.transcript.utterances import Utterance, by_segment

# SRT has no escapes, so an invisible character goes inside whatever players would take for a tag or a time.
_SRT_MARKUP = re.compile(r"<(?=[/a-zA-Z])|\{(?=\\|\w:)|--(?=>)")


def srt(result: Result) -> str:
    """Cues that begin `[Ann Lee]: `, as WhisperX's do."""
    cues = []
    for number, said in enumerate(by_segment(result), 1):
        line = _SRT_MARKUP.sub(rf"\g<0>{WORD_JOINER}", f"[{one_line(said.speaker)}]: {said.text}")
        cues.append(f"{number}\n{_timing(said, ',')}\n{line}\n\n")
    return "".join(cues)


def vtt(result: Result) -> str:
    """Cues in voice tags, `<v Ann Lee>`."""
    cues = (
        f"{_timing(said, '.')}\n<v {_escaped(said.speaker)}>{_escaped(said.text)}</v>\n"
        for said in by_segment(result)
    )
    return "\n".join(["WEBVTT\n", *cues])


def _escaped(text: str) -> str:
    return html.escape(one_line(text), quote=False)


def _timing(said: Utterance, point: str) -> str:
    return f"{clock(said.start, 3, point=point)} --> {clock(said.end, 3, point=point)}"


def parse(text: str, path: Path) -> Result:
    """The result in subtitles that name their speakers. A cue without a name is the last speaker's."""
    entries, speaker = [], None
    for number, segment in enumerate(read_cues(text, path), 1):
        if not (speaker := segment.get(NAME_KEY, speaker)):
            raise InputError(
                f"{path}: the first cue names no speaker, as in 'Ann: Hello.'; "
                "to find the speakers, give the file with --transcript (in Python, with_transcript)"
            )
        entries.append(
            entry(segment["start"], segment["end"], speaker, segment["text"], f"{path}: cue {number}")
        )
    return result_of(entries, path)
