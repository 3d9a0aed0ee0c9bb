"""SRT and WebVTT: a cue for each segment of the transcript, cut where the speaker changes."""

import html
import re

from diafuse.result import Result
from diafuse.result.text import WORD_JOINER, one_line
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
    def clock(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return (
            f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
        )

    return f"{clock(said.start)} --> {clock(said.end)}"
