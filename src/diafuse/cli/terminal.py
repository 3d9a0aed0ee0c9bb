"""All that the command prints: results on stdout; progress, notes and errors on stderr."""

import errno
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from unicodedata import east_asian_width

from diafuse.errors import DiafuseError
from diafuse.runtime import Progress, no_progress

# Control characters other than tab and newline, overrides of the text's direction, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def say(line: str) -> None:
    """One line on stderr."""
    print(f"diafuse: {_inert_line(line)}", file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


def write(text: str | bytes) -> None:
    """Text on stdout: as UTF-8 to a pipe or a file, and with no power over a terminal."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    if sys.stdout.isatty():
        data = _inert(data.decode().replace("\r\n", "\n")).encode(sys.stdout.encoding, "replace")
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again at exit
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # from `| head`, on POSIX and on Windows
            raise DiafuseError(f"standard output: cannot write: {error.strerror}") from None


def table(rows: Iterable[Sequence[str]], alignment: str) -> str:
    """Columns of text, each aligned by its "<" or ">" in `alignment`."""
    cells = [[_inert_line(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            f"{cell:{side}{width - _width(cell) + len(cell)}}"
            for cell, side, width in zip(row, alignment, widths, strict=True)
        )
        for row in cells
    )
    return "".join(f"{line.rstrip()}\n" for line in lines)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage while it lasts, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich.console import Console
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    bars = Bars(console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=5)
    tasks: dict[str, TaskID] = {}  # stages are named by diafuse, so they hold no markup
    lock = threading.Lock()

    def show(stage: str, done: float) -> None:
        with lock:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1.0)
        bars.update(tasks[stage], completed=done, visible=done < 1)

    with bars:
        yield show


def _inert(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def _inert_line(text: str) -> str:
    return _inert(text.replace("\n", "\\n").replace("\t", " "))


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(letter) in "WF") for letter in text)
