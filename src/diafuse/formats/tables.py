"""A row for each turn: CSV for spreadsheets, and Audacity's labels."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from diafuse.errors import InputError
from diafuse.formats.entries import entry, is_sentence, read_time, result_of
from diafuse.result import Result
from diafuse.result.text import bare, one_line
from diafuse.transcript.utterances import Utterance, by_turn

_FORMULA = ("=", "+", "-", "@")
_HEADINGS = {
    "start": ("start", "starttime", "begin", "begintime", "onset", "from"),
    "end": ("end", "endtime", "stop", "offset", "to"),
    "duration": ("duration", "length"),
    "timespan": ("timespan",),
    "speaker": ("speaker", "speakername", "speakerid", "speakerlabel", "participant", "who", "name", "label"),
    "text": ("text", "words", "content", "transcript", "transcription", "utterance"),
}
_UNIT = re.compile(r"(?:s|secs?|seconds|(ms|milliseconds))?")  # after a heading
HEADER_ROWS = 20  # the header may follow a title
DAY = 24 * 3600  # seconds; whole numbers beyond it are taken for a sign of milliseconds


def dumps_csv(result: Result) -> str:
    """Columns `start`, `end`, `speaker` and, with a transcript, `text`."""
    columns = 3 if result.transcript is None else 4
    rows = [("start", "end", "speaker", "text")]
    rows += [(f"{t.start:.3f}", f"{t.end:.3f}", cell(t.speaker), cell(t.text)) for t in by_turn(result)]
    return csv_text(row[:columns] for row in rows)


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def cell(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = one_line(text)
    return f"'{text}" if text.startswith(_FORMULA) else text


def label(turn: Utterance) -> str:
    """The speaker and any words."""
    return f"{one_line(turn.speaker)}{': ' * bool(turn.text)}{turn.text}"


def dumps_labels(result: Result) -> str:
    """Start, end and a label."""
    return "".join(f"{turn.start:.3f}\t{turn.end:.3f}\t{label(turn)}\n" for turn in by_turn(result))


def parse_labels(text: str, path: Path) -> Result:
    """Audacity's labels. Point labels mark no turn, and are counted in a note."""
    entries, points = [], 0
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("\\"):  # such a line has the frequencies of the label above
            start, end, title = [*line.strip().split("\t" if "\t" in line else None, 2), "", ""][:3]
            where = f"{path}: line {number}"
            if read_time(start, where) == read_time(end, where):
                points += 1
            else:
                entries.append(entry(start, end, *_split_label(title, where), where))
    return result_of(entries, path, [f"{path.name}: point labels were left out: {points}"] * bool(points))


def _split_label(title: str, where: str) -> tuple[str, str]:
    """The speaker and the words in `Ann: Hello.`, in WhisperX's `[[Ann]]Hello.`, or in `Ann`."""
    if found := re.fullmatch(r"\[\[(.+?)\]\](.*)|(.+?):(?:\s(.*))?", title.strip()):
        return found[1] or found[3], found[2] or found[4] or ""
    if is_sentence(title.strip()):
        raise InputError(f"{where}: no speaker is named, as in 'Ann: Hello.'")
    return title, ""


def has_header(text: str) -> bool:
    """Whether a text is a table of turns."""
    return _header(text) is not None


def parse_csv(text: str, path: Path) -> Result:
    """A table with commas, semicolons or tabs, and a header that names the columns in any order."""
    if not (header := _header(text)):
        raise InputError(f"{path}: expected a header with the columns start, end and speaker")
    delimiter, skipped, headings = header
    columns = _columns(headings)
    is_numbered = "#" in map(str.strip, headings)
    is_reaper = is_numbered and bare(headings[columns["speaker"][0]]) == "name" and "text" not in columns
    entries = []
    try:
        for number, row in _rows(text, delimiter, skipped + 1):
            is_comment = len(row) == 1 and row[0].startswith("#")
            if any(map(str.strip, row)) and row != headings and not is_comment:
                where = f"{path}: line {number}"
                if any(map(str.strip, row[len(headings) :])):
                    raise InputError(
                        f"{where}: more cells than columns; put text with {delimiter!r} in quotes"
                    )
                if not (is_reaper and _is_marker(row, headings)):
                    entries.append(_row_entry(row, columns, is_reaper, where))
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None
    times = [time for said in entries for time in (said.start, said.end)]
    if max(times, default=0) > DAY and all(time % 1 == 0 for time in times):
        raise InputError(f"{path}: the times seem to be milliseconds; name the columns start_ms and end_ms")
    read = {index for index, _ in columns.values()}
    unread = ", ".join(
        heading for index, heading in enumerate(headings) if index not in read and bare(heading)
    )
    if unread and "text" not in columns and not is_reaper:
        note = f"{path.name}: no column is called text, and these were left out: {unread}"
        return result_of(entries, path, [note])
    return result_of(entries, path)


def _is_marker(row: list[str], headings: list[str]) -> bool:
    """Reaper lists its markers, such as M1, among the regions."""
    cells = zip(headings, row, strict=False)
    return any(heading.strip() == "#" and value.strip().startswith("M") for heading, value in cells)


def _row_entry(
    row: list[str], columns: dict[str, tuple[int, float]], labelled: bool, where: str
) -> Utterance:
    def value(column: str) -> str:
        index, _ = columns.get(column, (len(row), 1))
        text = row[index].strip() if index < len(row) else ""
        return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA) else text

    def time(column: str) -> float:
        return read_time(value(column).removeprefix("'"), where) * columns[column][1]

    speaker, said = _split_label(value("speaker"), where) if labelled else (value("speaker"), value("text"))
    if "timespan" in columns:
        start, _, end = value("timespan").replace("/", "-").partition("-")
        return entry(start, end, speaker, said, where)
    last = time("end") if "end" in columns else time("start") + time("duration")
    return entry(round(time("start"), 9), round(last, 9), speaker, said, where)


def _rows(text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """The rows after some lines, with their line numbers. NVivo's form has no quoting."""
    *head, body = [*text.split("\n", skipped), ""][: skipped + 1]
    is_plain = delimiter == "\t" and "timespan" in head[-1].lower() and '"' not in head[-1]
    reader = csv.reader(
        io.StringIO(body), delimiter=delimiter, quotechar=None if is_plain else '"', skipinitialspace=True
    )
    for row in reader:
        if not is_plain and any(re.search(rf"\n[\d.,:]+{re.escape(delimiter)}\d", each) for each in row):
            raise csv.Error(f"a quote before line {skipped + reader.line_num} is not closed")
        yield skipped + reader.line_num, row


def _header(text: str) -> tuple[str, int, list[str]] | None:
    """The delimiter, the number of lines before the header, and its cells."""
    for number, line in enumerate(text.split("\n", HEADER_ROWS)[:HEADER_ROWS]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:1000]], delimiter=delimiter, skipinitialspace=True), [])
            known = _columns(cells).keys()
            if "speaker" in known and (
                "timespan" in known or ("start" in known and known & {"end", "duration"})
            ):
                return delimiter, number, cells
    return None


def _columns(headings: Sequence[str]) -> dict[str, tuple[int, float]]:
    """The index of each known column, and the seconds in its unit."""
    columns: dict[str, tuple[int, float]] = {}
    for column, names in _HEADINGS.items():
        for name in names:
            for index, heading in enumerate(map(bare, headings)):
                if heading.startswith(name) and (unit := _UNIT.fullmatch(heading, len(name))):
                    columns.setdefault(column, (index, 0.001 if unit[1] else 1))
    return columns
