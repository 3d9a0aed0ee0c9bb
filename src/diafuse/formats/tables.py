"""A row for each turn: CSV for spreadsheets, and Audacity's labels."""

import io
from csv import writer

from diafuse.result import Result
from diafuse.result.text import one_line
from diafuse.transcript.utterances import by_turn


def csv(result: Result) -> str:
    """Columns `start`, `end`, `speaker` and, with a transcript, `text`."""
    columns = 3 if result.transcript is None else 4
    rows = [("start", "end", "speaker", "text")]
    rows += [(f"{t.start:.3f}", f"{t.end:.3f}", _cell(t.speaker), _cell(t.text)) for t in by_turn(result)]
    text = io.StringIO()
    writer(text, lineterminator="\n").writerows(row[:columns] for row in rows)
    return text.getvalue()


def _cell(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def audacity(result: Result) -> str:
    """Start, end and a label, which is the speaker and any words."""
    return "".join(
        f"{t.start:.3f}\t{t.end:.3f}\t{one_line(t.speaker)}{': ' * bool(t.text)}{t.text}\n"
        for t in by_turn(result)
    )
