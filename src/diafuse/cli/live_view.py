"""What `diafuse live` shows: a table in a terminal, and JSON lines anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from diafuse.cli.terminal import table, write
from diafuse.live import Live
from diafuse.live.changes import Change

type View = Callable[[list[Change]], bool]  # shows a step's changes, and says whether they were read


@contextmanager
def viewing(stream: Live) -> Iterator[View]:
    if not sys.stdout.isatty():
        yield _print_lines
        return
    from rich.live import Live as Display
    from rich.text import Text

    def show(changes: list[Change]) -> bool:
        for change in changes:
            if change.text:
                display.console.print(Text(table([(f"{change.speaker}:", change.text)], "<<")), end="")
        speaking = stream.speaking
        rows = [(who, _clock(own), "speaking" * (who in speaking)) for who, own in stream.talk_time.items()]
        heading = ("speaker", "talk time", f"of {_clock(stream.seconds)}")
        display.update(Text(table([heading, *rows], "<><")), refresh=True)
        return True

    with Display(auto_refresh=False, redirect_stderr=sys.stderr.isatty()) as display:
        show([])
        yield show


def _print_lines(changes: list[Change]) -> bool:
    try:
        sys.stdout.buffer.write("".join(f"{change.to_json()}\n" for change in changes).encode())
        sys.stdout.buffer.flush()
    except OSError:
        write("\n")  # fails likewise, and knows a reader who has left from a fault
        return False
    return True


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
