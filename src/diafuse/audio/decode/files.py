"""The bytes of an input: a local file, a pipe, a file object or memory. A path is never a URL."""

import io
import os
import shutil
import stat
import sys
import tempfile
from bisect import bisect_right
from collections.abc import Buffer, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from threading import Lock
from typing import IO

from diafuse.audio.track import scratch_error
from diafuse.errors import InputError
from diafuse.files import AnyPath

STDIN = "-"
SEARCH_BYTES = 1 << 20

type Encoded = AnyPath | Buffer | IO[bytes]
type Extent = range | bytes  # of a file, or made up


@dataclass(frozen=True)
class File:
    """Encoded audio, which can be read anywhere and again, from any thread."""

    label: str  # how messages name it
    path: str | None  # if it was given as one
    name: str  # its path, a file object's name, or ""
    size: int
    _content: IO[bytes] = field(repr=False)
    _lock: Lock = field(default_factory=Lock, repr=False)

    def read(self, start: int, count: int) -> bytes:
        try:
            with self._lock:
                self._content.seek(min(start, self.size))
                return self._content.read(count)
        except OSError as error:
            raise InputError(f"{self.label}: {error.strerror or error}") from None

    def find_all(self, pattern: bytes) -> Iterator[int]:
        """Where the pattern occurs."""
        for start in range(0, self.size, SEARCH_BYTES):
            block, at = self.read(start, SEARCH_BYTES + len(pattern) - 1), -1
            while (at := block.find(pattern, at + 1)) >= 0:
                yield start + at


class View:
    """Extents of a file, read as one file. It has no name, so FFmpeg goes by the content."""

    def __init__(self, file: File, extents: Sequence[Extent]) -> None:
        self._file, self._extents, self._at = file, extents, 0
        self._starts = list(accumulate(map(len, extents), initial=0))
        self.size = self._starts[-1]

    def read(self, count: int) -> bytes:
        parts, stop = [], min(self._at + count, self.size)
        while self._at < stop:
            index = bisect_right(self._starts, self._at) - 1
            part = self._extents[index][self._at - self._starts[index] : stop - self._starts[index]]
            parts.append(part if isinstance(part, bytes) else self._file.read(part.start, len(part)))
            self._at += len(part)
        return b"".join(parts)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self.size)[whence], 0)
        return self._at

    def tell(self) -> int:
        return self._at


@contextmanager
def open_file(given: Encoded, number: int | None = None) -> Iterator[File]:
    """Open one input; `number` tells it from others that have no name. A caller's file object stays open."""
    path, name, nth = None, "", f" (input {number})" if number else ""
    with ExitStack() as stack:
        if isinstance(given, str) and given == STDIN:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("standard input: nothing is piped in")
            label, content = "standard input", _copy(sys.stdin.buffer, stack)
        elif isinstance(given, str | os.PathLike):
            label = path = name = os.fsdecode(given)
            content = _open_path(path, stack)
        elif isinstance(given, Buffer):
            label, content = f"the bytes{nth}", io.BytesIO(given)
        else:
            name = named if isinstance(named := getattr(given, "name", ""), str) else ""
            label = name or f"the file object{nth}"
            content = _checked(given, label, stack)
        if not (size := content.seek(0, os.SEEK_END) or content.tell()):
            raise InputError(f"{label}: the file is empty")
        yield File(label, path, name, size, content)


def _open_path(path: str, stack: ExitStack) -> IO[bytes]:
    try:
        mode = Path(path).stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(
                f"{path}: is a folder, not a file; give one meeting's files, or use `diafuse batch`"
            )
        if not stat.S_ISREG(mode) and not stat.S_ISFIFO(mode):
            raise InputError(f"{path}: is a device, not a file")
        content = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    except (OSError, ValueError) as error:
        hint = "; only local files are read" if ":/" in path[2:] else ""
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}{hint}") from None
    return content if stat.S_ISREG(mode) else _copy(content, stack)


def _checked(content: IO[bytes], label: str, stack: ExitStack) -> IO[bytes]:
    try:
        binary = isinstance(content.read(0), bytes)
    except OSError, ValueError:
        binary = False
    if not binary:
        raise InputError(f"{label}: must be open for reading, in binary mode ('rb')")
    return content if getattr(content, "seekable", bool)() else _copy(content, stack)


def _copy(pipe: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """Many containers cannot be read without seeking, so a pipe is copied to a nameless file."""
    try:
        with ExitStack() as unless_copied:
            copy = unless_copied.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            stack.push(unless_copied.pop_all())
    except OSError as error:
        raise scratch_error(error) from None
    return copy
