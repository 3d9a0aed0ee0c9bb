"""What a page may tell whoever it is sent to."""

import re
from dataclasses import replace

from diafuse.formats.sources import checksum, file_name
from diafuse.result import Result
from diafuse.result.document import WORD_LISTS, Document

_ROOT = r"(?:~?/|[A-Za-z]:[\\/]|\\\\)"
_FOLDERS = re.compile(rf"(?<![\w/:.]){_ROOT}(?:[^\\/:;,]*[\\/])+")  # of an absolute path within a sentence
_LEADING_FOLDERS = re.compile(r"^[^:]*[\\/](?=[^:]*: )")  # of any path that a note is about
_LANGUAGE = re.compile(r"[\w -]*")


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
    return replace(
        result,
        sources=sources,
        notes=tuple(_LEADING_FOLDERS.sub("", _FOLDERS.sub("", note)) for note in notes),
        embeddings=result.embeddings if with_voices else {},
        transcript=result.transcript and _transcript(result.transcript),
    )


def _transcript(document: Document) -> Document:
    """The words, their speakers, the language and the recogniser's figures. Any other text could be private.

    The top level's copies of the words and the text are left empty, for the page to fill when it saves.
    """
    segments = [
        _plain(segment, "text", "speaker")
        | {"words": [_plain(w, "word", "speaker") for w in segment["words"]]}
        for segment in document["segments"]
    ]
    kept: Document = _plain(document) | {key: [] for key in WORD_LISTS if isinstance(document.get(key), list)}
    if isinstance(document.get("text"), str):
        kept["text"] = ""
    if isinstance(language := document.get("language"), str) and _LANGUAGE.fullmatch(language):
        kept["language"] = language
    return kept | {"segments": segments}


def _plain(record: Document, *texts: str) -> Document:
    """A record's numbers, and the `texts` that are named."""
    return {
        key: value
        for key, value in record.items()
        if key in texts or (isinstance(value, float | int) and str(key).isidentifier())
    }
