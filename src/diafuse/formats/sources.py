"""Finding a saved result's recordings again.

A result file may come from anyone, and a page made from it may be sent back. So the file's word is not
enough to put a local recording into a page: it must also know the recording's checksum.
"""

import hashlib
from pathlib import Path

from diafuse.result import Source

SAMPLED_BYTES = 1 << 16  # from each of a file's start, middle and end; hashing hours of audio takes seconds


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
    except (OSError, ValueError):
        return ""
    return digest.hexdigest()[:32]
