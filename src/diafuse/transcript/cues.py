"""The cues of SRT and WebVTT as segments: without markup or repetition, and with names set apart."""

import html
import re
from dataclasses import dataclass
from itertools import pairwise

from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result.text import WORD_JOINER, join_words, split_words
from diafuse.transcript.names import NAME_KEY, split_names
from diafuse.transcript.segments import Record, word

LONGEST_WORD = 1.0  # seconds; a cue's inner timestamps give only starts, and a pause may follow

_CLOCK = r"(?:\d{1,5}:)?\d{1,2}:\d{1,2}(?:[.,]\d+)?"
_TIMING = re.compile(rf"({_CLOCK})\s*-->\s*({_CLOCK})(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\W*\d+:\d+.*(?:->|\u2192|[\u2013\u2014]>)")
_STAMP = re.compile(rf"<({_CLOCK})>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
_VTT_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang)(?:[.\s][^<>]*)?>")
_SRT_TAG = re.compile(r"</?(?:[ibu]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)


@dataclass
class _Cue:
    start: float
    end: float
    lines: list[str]  # with their markup


def are_cues(text: str) -> bool:
    """Whether a text is meant to be SRT or WebVTT."""
    return text.lstrip().startswith("WEBVTT") or bool(re.search(r"(?m)^\s*\d+:\d[\d:.,]*\s*-->", text))


def seconds(clock: str) -> float:
    """The time in a text such as 1:02:03,5 or 02:03.5 or 3.5."""
    *parts, last = clock.replace(",", ".").split(":")
    return round(sum(int(part) * 60**i for i, part in enumerate(reversed(parts), 1)) + float(last), 9)


def read_cues(text: str, path: AnyPath) -> list[Record]:
    """A segment for each cue, or for each speaker in a cue that names several."""
    is_vtt = text.lstrip().startswith("WEBVTT")

    def plain(markup: str) -> str:
        said = html.unescape(_VTT_TAG.sub("", _STAMP.sub("", markup))) if is_vtt else _SRT_TAG.sub("", markup)
        return " ".join(said.replace(WORD_JOINER, "").split())

    cues = _parsed(text, is_vtt, path)
    cues = _without_repeats(cues, [list(map(plain, cue.lines)) for cue in cues])
    segments: list[Record] = []
    texts = [list(map(plain, cue.lines)) for cue in cues]
    has_voices = is_vtt and bool(_VOICE.search(text))  # then a colon is only a colon
    for cue, names in zip(cues, split_names(texts, by_habit=not has_voices), strict=True):
        parts: list[tuple[str | None, list[str]]] = []
        for line, (name, said) in zip(cue.lines, names, strict=True):
            name = plain(voice[1]) if has_voices and (voice := _VOICE.search(line)) else name
            if name or not parts:
                parts.append((name, []))
            parts[-1][1].append(said)
        own = _shared(cue, [(name, join_words(lines)) for name, lines in parts])
        if len(own) == 1 and _STAMP.search(markup := " ".join(cue.lines)):
            runs = _STAMP.split(markup)
            runs[0] = plain(runs[0]).removeprefix(plain(cue.lines[0]).removesuffix(names[0][1]))
            own[0]["words"] = _stamped_words(cue, list(map(plain, runs[::2])), list(map(seconds, runs[1::2])))
        segments += own
    return segments


def _parsed(text: str, is_vtt: bool, path: AnyPath) -> list[_Cue]:
    lines = [line.strip() for line in text.replace("\ufeff", "").split("\n")]
    cues: list[_Cue] = []
    in_cue = False
    for number, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        if timing := _TIMING.fullmatch(line):
            cues.append(_Cue(seconds(timing[1]), seconds(timing[2]), []))
            in_cue = True
        elif _BROKEN_TIMING.match(line):
            raise InputError(
                f"{path}: line {number}: expected times like 00:01:02,500 --> 00:01:04,000, not {line[:60]!r}"
            )
        elif not line:
            # After a blank line WebVTT has notes and cue names, but in SRT the text may go on.
            in_cue = in_cue and not (is_vtt and cues[-1].lines)
        elif in_cue and not (
            (is_vtt or line.isdigit()) and _TIMING.fullmatch(following) and _is_id(line, cues)
        ):
            cues[-1].lines.append(line)
    return cues


def _is_id(line: str, cues: list[_Cue]) -> bool:
    """Whether the line before a timing names the next cue, and is not the last of this cue's text."""
    return line.isdigit() or (not cues[-1].lines and " " not in line)


def _without_repeats(cues: list[_Cue], texts: list[list[str]]) -> list[_Cue]:
    """Automatic captions scroll, so a cue begins with the last one's lines. Others underline each word."""
    repeats = [0] + [
        next((n for n in range(min(len(a), len(b)), 0, -1) if a[-n:] == b[:n]), 0) for a, b in pairwise(texts)
    ]
    scrolled = [lines[0] for lines, n in zip(texts, repeats, strict=False) if 0 < n < len(lines)]
    is_rolling = 2 * len(scrolled) > sum(len(lines) > 1 for lines in texts[1:]) and (
        sum(map(bool, repeats)) > 1
        or len(split_words(scrolled[0])) > 2  # once may be someone saying it twice
    )
    is_lit = 2 * sum("<u>" in line for cue in cues for line in cue.lines) >= len(cues)
    kept: list[_Cue] = []
    for index, (cue, count) in enumerate(zip(cues, repeats, strict=False)):
        if is_lit and kept and texts[index] == texts[index - 1] and abs(cue.start - kept[-1].end) < 0.002:
            kept[-1].end = cue.end
        elif lines := cue.lines[count if is_rolling else 0 :]:
            kept.append(_Cue(cue.start, cue.end, lines))
    return kept


def _shared(cue: _Cue, parts: list[tuple[str | None, str]]) -> list[Record]:
    """A segment for each speaker's part of a cue, with its share of the time."""
    total = sum(len(text) + 1 for _, text in parts)
    segments, start = [], cue.start
    for index, (name, text) in enumerate(parts, 1):
        end = (
            cue.end
            if index == len(parts)
            else round(start + (cue.end - cue.start) * (len(text) + 1) / total, 3)
        )
        segments.append({"start": start, "end": end, "text": text} | ({NAME_KEY: name} if name else {}))
        start = end
    return segments


def _stamped_words(cue: _Cue, runs: list[str], stamps: list[float]) -> list[Record]:
    """The words of the runs of text between a cue's inner timestamps. A word alone in its run is timed."""
    words = []
    for run, (start, end) in zip(runs, pairwise([cue.start, *stamps, cue.end]), strict=True):
        texts = [text.strip() for text in split_words(run)]
        times = (start, min(end, start + LONGEST_WORD)) if len(texts) == 1 else (None, None)
        words += [word(text, *times) for text in texts]
    return words
