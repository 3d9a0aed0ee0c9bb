"""Finding a saved result's recordings again.

A result file may come from anyone, and a page made from it may be sent back. So the file's word is not
enough to put a local recording into a page: it must also know the recording's checksum.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import replace
from itertools import chain
from pathlib import Path, PureWindowsPath

from diafuse.errors import InputError
from diafuse.result import Result, Source
from diafuse.result.text import one_line

SAMPLED_BYTES = 1 << 16  # from each of a file's start, middle and end; hashing hours of audio takes seconds


def locate(result: Result) -> list[Path]:
    """Each source's file: where it was, in the current folder, or where a page last found it.

    Empty if any was not a file.
    """
    checksums = [checksum(source) for source in result.sources]
    if not all(checksums):
        return []
    paths = []
    for source, wanted in zip(result.sources, checksums, strict=True):
        path = source.path or ""
        places = [Path(file_name(path))]
        if source.checksum is None or is_local(path):
            places.insert(0, Path(path))
        found = next((p for p in chain(places, _remembered(wanted)) if file_checksum(p) == wanted), None)
        if found is None:
            raise InputError(
                f"{one_line(path)}: the page's recording is missing or has changed; "
                "give it with --audio FILE, or leave it out with --no-audio (in Python, audio=)"
            )
        paths.append(found)
    return paths


def beside(source: Source, folder: Path) -> Source:
    """A loaded source, with its path mended if its file is not there but is beside the result's own."""
    if source.checksum and source.path and is_local(source.path) and not os.path.exists(source.path):  # noqa: PTH110
        for place in (folder / source.path, folder / file_name(source.path)):
            if file_checksum(place) == source.checksum:
                return replace(source, path=str(place))
    return source


def remember(result: Result) -> None:
    """Note on this computer where a page's recordings are, since what the page saves names no folder."""
    with suppress(OSError, InputError):
        for path in locate(result):
            entry = _entry(file_checksum(path))
            entry.parent.mkdir(0o700, parents=True, exist_ok=True)
            entry.write_bytes(os.fsencode(path.resolve()))


def _remembered(checksum: str) -> Iterator[Path]:
    with suppress(OSError):
        if re.fullmatch("[0-9a-f]{32}", checksum):
            yield Path(os.fsdecode(_entry(checksum).read_bytes()))


def _entry(checksum: str) -> Path:
    from platformdirs import user_state_path

    return user_state_path("diafuse", appauthor=False) / "recordings" / checksum


def identify(result: Result, path: Path) -> int | None:
    """Which source a file that the user named is, going by its checksum and then by its name."""
    actual = file_checksum(path)
    same = [i for i, source in enumerate(result.sources) if actual and source.checksum == actual]
    named = [i for i, source in enumerate(result.sources) if file_name(source.path or "") == path.name]
    return next(iter(same or named), None)


def is_local(path: str) -> bool:
    """Whether a path from a file is safe to look at: Windows would connect to the host in //host/share."""
    return bool(path) and "\0" not in path and not path.replace("\\", "/").startswith("//")


def file_name(path: str) -> str:
    """The last part of a path that was written on any system."""
    return PureWindowsPath(path).name


def checksum(source: Source) -> str:
    """The checksum to save: the one that came with a loaded source, else its file's, else ""."""
    if source.checksum is not None:
        return source.checksum
    return file_checksum(Path(source.path)) if source.path else ""


def file_checksum(path: Path) -> str:
    """A hash of a file's size and three samples of its bytes, or "" unless it is a readable, regular file."""
    try:
        if not path.is_file():
            return ""
        size = path.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with path.open("rb") as file:
            for position in (0, size // 2, max(size - SAMPLED_BYTES, 0)):
                file.seek(position)
                digest.update(file.read(SAMPLED_BYTES))
    except OSError, ValueError:
        return ""
    return digest.hexdigest()[:32]
