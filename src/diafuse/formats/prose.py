"""Plain text and Markdown, for people to read, and the plain forms that NVivo and MAXQDA import."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from diafuse.errors import InputError
from diafuse.formats.clock import clock
from diafuse.formats.entries import entry, is_sentence, read_time, result_of
from diafuse.result import Result
from diafuse.result.text import SECONDS_PER_WORD, join_words, one_line, split_words
from diafuse.transcript.utterances import Utterance, by_paragraph, by_turn

# What can open inline markup in CommonMark or on GitHub. Every line starts with our own text, so nothing
# that matters only there needs escaping, and nor does the underscore inside SPEAKER_00.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])")
_BOM = "\ufeff"  # without it, programs on Windows take UTF-8 for the local code page

_CLOCK = r"\d{1,5}:\d\d(?::\d\d)?(?:[.,]\d+)?"
_WHEN = rf"(?P<start>{_CLOCK})(?:\s*[-\u2013]\s*(?P<end>{_CLOCK}))?"
_NAME = r"(?P<name>[^\s:].{0,99}?)"
_SAID = r"(?:\s?(?::(?:\s+|$)|\uff1a\s*)(?P<text>.*))?"
_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"[\[(]{_WHEN}[\])]\s*{_NAME}{_SAID}",  # [0:01:05] Ann: Hello.
        rf"\*\*{_NAME}\*\* \({_WHEN}\){_SAID}",  # **Ann** (0:01:05): Hello.
        rf"{_NAME}\s?:(?P<text>(?:\s.*)?)\s\[{_WHEN}\]",  # Ann: Hello. [0:01:05]
        rf"(?P<name>[^\s:][^:]{{0,62}}?) [\[(]{_WHEN}[\])]{_SAID}",  # Ann (0:01:05): Hello.
        rf"(?=\d+:\d\d:\d\d){_WHEN}\s+{_NAME}(?=:\s){_SAID}",  # 0:01:05 Ann: Hello.
    )
]
_NEARLY_TIMED = re.compile(rf"[^:]{{0,63}}[\[(]{_WHEN}[\])]\s*(?:\S[^:]{{0,62}})?:")
SLOWEST_PACE = 2  # times the ordinary; a text that would have to be slower is followed by a pause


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


@dataclass
class _Paragraph:
    """What follows one time in a text: a speaker's lines, and those of any others who were typed in after."""

    start: float
    end: float | None
    parts: list[tuple[str, list[str]]]
    where: str


def parse(text: str, path: Path) -> Result:
    """The result in a text whose paragraphs have a time and a name. Ends that it lacks are estimated."""
    paragraphs = _paragraphs(text, path)
    entries = []
    for index, paragraph in enumerate(paragraphs):
        parts = [(name, join_words(lines)) for name, lines in paragraph.parts]
        counts = [len(split_words(said)) for _, said in parts]
        start, end = paragraph.start, paragraph.end
        if end is None:
            following = next(
                (p.start for p in paragraphs[index + 1 : index + 9] if p.start > start), math.inf
            )
            usual = max(SECONDS_PER_WORD * sum(counts), 1.0)
            fits = following - start <= SLOWEST_PACE * usual or (not sum(counts) and following < math.inf)
            end = following if fits else start + usual
        elif end == start:  # a turn within one second
            end += 0.5
        step = (end - start) / (sum(counts) + len(parts))
        for (name, said), count in zip(parts, counts, strict=True):
            entries.append(
                entry(
                    round(start, 3),
                    round(start := start + step * (count + 1), 3),
                    name,
                    said,
                    paragraph.where,
                )
            )
    guessed = any(paragraph.end is None for paragraph in paragraphs)
    return result_of(entries, path, [f"{path.name} gives no end times, so they are estimates"] * guessed)


def _paragraphs(text: str, path: Path) -> list[_Paragraph]:
    """Lines before the first time are a title. Later ones go on with the speaker, or name a known one."""
    is_markdown = path.suffix.lower() in (".md", ".markdown")

    def plain(words: str) -> str:
        return re.sub(r"\\(\W|_)", r"\1", words) if is_markdown else words

    lines = list(map(one_line, text.split("\n")))
    timed = [next(filter(None, (pattern.fullmatch(line) for pattern in _LINES)), None) for line in lines]
    names = {plain(found["name"]) for found in timed if found}
    paragraphs: list[_Paragraph] = []
    for number, (line, found) in enumerate(zip(lines, timed, strict=True), 1):
        if found:
            where = f"{path}: line {number}"
            if found["text"] is None and not found["end"] and is_sentence(found["name"]):
                raise InputError(f"{where}: no speaker is named, as in '[0:01:05] Ann: Hello.'")
            start = read_time(found["start"], where)
            end = read_time(found["end"], where) if found["end"] else None
            part = plain(found["name"]), [plain(found["text"] or "").strip()]
            paragraphs.append(_Paragraph(start, end, [part], where))
        elif _NEARLY_TIMED.match(line):
            raise InputError(f"{path}: line {number}: expected a line like '[0:01:05] Ann: Hello.'")
        elif paragraphs and line:
            name, colon, said = plain(line).partition(":")
            if colon and name.strip("* ") in names:
                paragraphs[-1].parts.append((name.strip("* "), [said.strip("* ")]))
            else:
                paragraphs[-1].parts[-1][1].append(plain(line))
    if not paragraphs and sum(map(bool, lines)) > is_markdown:
        raise InputError(f"{path}: no line has a time and a speaker, as in '[0:01:05] Ann: Hello.'")
    return paragraphs
