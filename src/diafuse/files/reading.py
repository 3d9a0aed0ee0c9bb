"""Users' text files."""

import io
import os
from pathlib import Path

from diafuse.errors import InputError

type AnyPath = str | os.PathLike[str]


def read_text(path: AnyPath) -> str:
    """A file's text, in whichever encoding it was saved, with every line ending as a newline."""
    from chardet import EncodingEra, detect

    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    found = detect(data, encoding_era=EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data) + 1)
    if found["encoding"] is None:
        raise InputError(f"{path}: not a text file")
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"], errors="replace").read()
