"""The record by which diafuse knows the files that it wrote.

SRT, CSV and the like have no place for a mark, and a mark would outlive an edit. So the checksum of each file
written is kept in the user's state folder, under a hash of its path. The record holds no name or content, and
if it is lost, diafuse only becomes more careful.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from diafuse.files.reading import AnyPath


def is_own(path: AnyPath, kind: str | None = None) -> bool:
    """Whether diafuse wrote this file, as that `kind` if one is named, and nobody has changed it since."""
    with suppress(OSError, ValueError):
        known, *kinds = _entry(path).read_text("ascii").split()
        return kind in (None, *kinds) and known == checksum(path)
    return False


def adopt(path: AnyPath, known_checksum: str) -> None:
    """Record that diafuse wrote the file with this checksum at `path`."""
    with suppress(OSError):
        entry = _entry(path)
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        entry.write_text(known_checksum, "ascii")


def mark(path: AnyPath, kind: str) -> None:
    """Record what kind of file diafuse has just written."""
    with suppress(OSError), _entry(path).open("a", encoding="ascii") as entry:
        entry.write(f" {kind}")


def checksum(path: AnyPath) -> str:
    """The SHA-256 of a whole file, or "" unless it is a readable, regular one."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _entry(path: AnyPath) -> Path:
    from platformdirs import user_state_path

    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()[:32]
    return user_state_path("diafuse", appauthor=False) / "written" / name
