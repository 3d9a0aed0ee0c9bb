"""The `diafuse` command: parse, call, print. Heavy imports wait inside the sub-command that needs them."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from diafuse.cli.terminal import say
from diafuse.errors import DiafuseError

GRACE_SECONDS = 1.2  # after Ctrl-C, for work in flight to end and for drafts to be removed
INTERRUPTED = 130  # the shells' convention


def main() -> NoReturn:
    """Run as a process of its own."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or it starts a pool that is never used
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    status = execute(None if sys.argv[1:] else [])
    gc.freeze()  # spares a last, slow collection
    sys.exit(status)


def execute(arguments: Sequence[str] | None) -> int:
    """Carry out a command line, and return its exit status. Whatever goes wrong becomes one line.

    None is the process's own, in which Typer expands `*.wav` on Windows, whose shells do not.
    """
    try:
        from typer import TyperException

        from diafuse.cli.app import app

        try:
            line = None if arguments is None else list(arguments) or ["--help"]
            return app(line, prog_name="diafuse", standalone_mode=False) or 0
        except TyperException as error:
            say(f"error: {error.format_message()}")
            return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("DIAFUSE_DEBUG"):
            raise
        say(f"error: {_explain(error)}")
        return 1


def _explain(error: Exception) -> str:
    if isinstance(error, DiafuseError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"a fault in diafuse: {type(error).__name__}: {error} (DIAFUSE_DEBUG=1 shows where)"


def _interrupt(number: int, frame: object) -> NoReturn:
    """Unwind in good order if that is quick, and otherwise just leave."""
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    deadline = threading.Timer(GRACE_SECONDS, os._exit, [INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt
