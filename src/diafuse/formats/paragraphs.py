"""Reading corrected prose: paragraphs that have a time and a name, from text, Markdown or Word."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from diafuse.errors import InputError
from diafuse.formats.entries import entry, is_sentence, read_time, result_of
from diafuse.result import Result
from diafuse.result.text import SECONDS_PER_WORD, join_words, one_line, split_words

_CLOCK = r"\d{1,5}:\d\d(?::\d\d)?(?:[.,]\d+)?"
_WHEN = rf"(?P<start>{_CLOCK})(?:\s*[-\u2013]\s*(?P<end>{_CLOCK}))?"
_NAME = r"(?P<name>[^\s:].{0,99}?)"
_SAID = r"(?:\s?(?::(?:\s+|$)|\uff1a\s*)(?P<text>.*))?"
_TIME_LAST = rf"{_NAME}\s?:(?P<text>(?:\s.*)?)\s\[{_WHEN}\]"  # Ann: Hello. [0:01:05]
_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"[\[(]{_WHEN}[\])]\s*{_NAME}{_SAID}",  # [0:01:05] Ann: Hello.
        rf"\*\*{_NAME}\*\* \({_WHEN}\){_SAID}",  # **Ann** (0:01:05): Hello.
        _TIME_LAST,
        rf"(?P<name>[^\s:][^:]{{0,62}}?) [\[(]{_WHEN}[\])]{_SAID}",  # Ann (0:01:05): Hello.
        rf"(?=\d+:\d\d:\d\d){_WHEN}\s+{_NAME}(?=:\s){_SAID}",  # 0:01:05 Ann: Hello.
    )
]
_NEARLY_TIMED = re.compile(rf"[^:]{{0,63}}[\[(]{_WHEN}[\])]\s*(?:\S[^:]{{0,62}})?:")
SLOWEST_PACE = 2  # times the ordinary; a text that would have to be slower is followed by a pause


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
            stop = start + step * (count + 1)
            entries.append(entry(round(start, 3), round(stop, 3), name, said, paragraph.where))
            start = stop
    guessed = any(paragraph.end is None for paragraph in paragraphs)
    return result_of(entries, path, [f"{path.name} gives no end times, so they are estimates"] * guessed)


def _paragraphs(text: str, path: Path) -> list[_Paragraph]:
    """Lines before the first time are a title. Later ones go on with the speaker, or name a known one."""
    is_markdown = path.suffix.lower() in (".md", ".markdown")

    def plain(words: str) -> str:
        return re.sub(r"\\(\W|_)", r"\1", words) if is_markdown else words

    lines = list(map(one_line, text.split("\n")))
    times_last = path.suffix.lower() == ".docx" and any(re.fullmatch(_TIME_LAST, line) for line in lines)
    lines = _with_times_restored(lines) if times_last else lines
    timed = [next(filter(None, (pattern.fullmatch(line) for pattern in _LINES)), None) for line in lines]
    names = {plain(found["name"]) for found in timed if found}
    paragraphs: list[_Paragraph] = []
    parts: list[tuple[str, list[str]]] = []  # the last paragraph's, or those split from the first's start
    for number, (line, found) in enumerate(zip(lines, timed, strict=True), 1):
        if found:
            where = f"{path}: line {number}"
            if found["text"] is None and not found["end"] and is_sentence(found["name"]):
                raise InputError(f"{where}: no speaker is named, as in '[0:01:05] Ann: Hello.'")
            start = read_time(found["start"], where)
            end = read_time(found["end"], where) if found["end"] else None
            part = plain(found["name"]), [plain(found["text"] or "").strip()]
            parts = [part] if paragraphs else [*parts, part]
            paragraphs.append(_Paragraph(start, end, parts, where))
        elif _NEARLY_TIMED.match(line):
            raise InputError(f"{path}: line {number}: expected a line like '[0:01:05] Ann: Hello.'")
        elif line and (paragraphs or times_last):
            name, colon, said = plain(line).partition(":")
            if colon and name.strip("* ") in names:
                parts.append((name.strip("* "), [said.strip("* ")]))
            elif parts:
                parts[-1][1].append(plain(line))
    if not paragraphs and sum(map(bool, lines)) > is_markdown:
        raise InputError(f"{path}: no line has a time and a speaker, as in '[0:01:05] Ann: Hello.'")
    return paragraphs


def _with_times_restored(lines: list[str]) -> list[str]:
    """Put each time back at the end of the line that names its speaker.

    In Word's form the time comes last, so it strays when a paragraph is split or words are typed after it.
    """
    lines, opener = list(lines), None
    for index, line in enumerate(lines):
        if re.match(rf"{_NAME}\s?:(?:\s|$)", line):
            opener = index
        found = re.fullmatch(rf"(?P<before>.*)(?P<time>\[{_WHEN}\])(?P<after>.*)", line)
        if found and opener is not None and (opener == index or not found["after"]):
            lines[index] = one_line(found["before"] + found["after"])
            lines[opener] += f" {found['time']}"
            opener = None
    return lines
