"""What a page may tell whoever it is sent to."""

import re
from dataclasses import replace
from typing import Any

from diafuse.formats.sources import checksum, file_name
from diafuse.result import Result

_ROOT = r"(?:~?/|[A-Za-z]:[\\/]|\\\\)"
_ABSOLUTE = re.compile(_ROOT)
_FOLDERS = re.compile(rf"(?<![\w/:.]){_ROOT}(?:[^\\/:;,]*[\\/])+")  # of an absolute path within a sentence


def shareable(result: Result, *, with_voices: bool) -> Result:
    """The result without the folders of any path, which name people and projects.

    Unless `with_voices`, it also loses the embeddings, which identify a voice as the audio would, and the
    checksums, which let a result that comes back ask for the audio.
    """
    notes = result.notes
    for path in sorted((source.path for source in result.sources if source.path), key=len, reverse=True):
        notes = tuple(note.replace(path, file_name(path)) for note in notes)
    sources = tuple(
        replace(s, path=s.path and file_name(s.path), checksum=checksum(s) if with_voices else "")
        for s in result.sources
    )
    transcript = result.transcript and {
        key: value if key in ("segments", "word_segments", "text") else _without_folders(value)
        for key, value in result.transcript.items()
    }
    return replace(
        result,
        sources=sources,
        notes=tuple(_FOLDERS.sub("", note) for note in notes),
        embeddings=result.embeddings if with_voices else {},
        transcript=transcript,
    )


def _without_folders(value: Any) -> Any:
    """A recogniser's own records, such as whisper.cpp's path to its model."""
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return file_name(value) if isinstance(value, str) and _ABSOLUTE.match(value) else value
