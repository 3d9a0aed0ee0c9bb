"""Writing a result in every format, and reading one back. Each format is a small module, loaded when used."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from diafuse.errors import InputError
from diafuse.files import AnyPath, atomic_write, check_outputs, read_text
from diafuse.formats.sources import is_local, remember
from diafuse.result import PageAudio, Result


@dataclass(frozen=True)
class Format:
    """One way to write a result."""

    name: str
    extensions: tuple[str, ...]  # the usual one first
    writer: str  # "module:function" under `diafuse`, from a result to text
    needs_transcript: bool = False
    binary: bool = False  # then the writer gives bytes

    @property
    def extension(self) -> str:
        return self.extensions[0]


FORMATS = {
    format.name: format
    for format in (
        Format("rttm", (".rttm",), "formats.rttm:dumps_result"),
        Format("json", (".json",), "formats.native:dumps"),
        Format("html", (".html", ".htm"), "page.page:dumps"),
        Format("txt", (".txt",), "formats.prose:text"),
        Format("md", (".md", ".markdown"), "formats.prose:markdown"),
        Format("docx", (".docx",), "formats.word:render", binary=True),
        Format("nvivo", (".nvivo.txt",), "formats.prose:nvivo"),
        Format("maxqda", (".maxqda.txt",), "formats.prose:maxqda"),
        Format("srt", (".srt",), "formats.subtitles:srt", needs_transcript=True),
        Format("vtt", (".vtt",), "formats.subtitles:vtt", needs_transcript=True),
        Format("whisperx", (".whisperx.json",), "formats.records:whisperx", needs_transcript=True),
        Format("seglst", (".seglst.json", ".seglst"), "formats.records:seglst"),
        Format("csv", (".csv",), "formats.tables:dumps_csv"),
        Format("audacity", (".labels.txt", ".audacity.txt", ".aud"), "formats.tables:dumps_labels"),
        Format("textgrid", (".TextGrid",), "formats.textgrid:dumps"),
        Format("eaf", (".eaf",), "formats.elan:dumps"),
        Format("reaper", (".reaper.csv",), "formats.editing:reaper"),
        Format("edl", (".edl",), "formats.editing:edl"),
    )
}


def check(path: AnyPath | None, format: str | None = None, *, transcript: bool = True) -> Format:
    """The format named by `format`, or else by `path`'s extension, if it can be written. Touches no file.

    Call this before the slow work; `transcript` says whether the result will have one.
    """
    if format is None:
        chosen = _by_extension(Path(path or ""))
    elif format.lower() in FORMATS:
        chosen = FORMATS[format.lower()]
    else:
        raise InputError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")
    if chosen.needs_transcript and not transcript:
        where = f"{path}: " if path else ""
        raise InputError(
            f"{where}{chosen.name} needs a transcript: give --transcribe or --transcript FILE "
            "(in Python, transcribe=True or with_transcript)"
        )
    return chosen


def _by_extension(path: Path) -> Format:
    known = {extension.lower(): format for format in FORMATS.values() for extension in format.extensions}
    matches = [extension for extension in known if path.name.lower().endswith(extension)]
    if not matches:
        usual = ", ".join(format.extension for format in FORMATS.values())
        raise InputError(f"{path}: the extension names no format; use one of {usual}")
    return known[max(matches, key=len)]


def render(result: Result, format: str, *, audio: PageAudio = True) -> bytes:
    """The result as a file's bytes in the named format. Text is UTF-8. `audio` matters only to a page."""
    chosen = check(None, format, transcript=result.transcript is not None)
    write = _function(chosen.writer)
    if chosen.binary:
        return bytes(write(result))
    text: str = write(result, audio) if chosen.name == "html" else write(result)
    if chosen.name == "html" and audio is not False:
        remember(result)
    # A file's name need not be valid Unicode. In JSON, the escapes that this makes read back.
    return text.encode(errors="backslashreplace")


def dumps(result: Result, format: str, *, audio: PageAudio = True) -> str:
    """The result as text in the named format."""
    if (chosen := check(None, format)).binary:
        raise InputError(f"{chosen.name} is not text; write it to a file, as with -o NAME{chosen.extension}")
    return render(result, format, audio=audio).decode()


def _function(name: str) -> Callable[..., Any]:
    module, function = name.split(":")
    found: Callable[..., Any] = getattr(import_module(f"diafuse.{module}"), function)
    return found


def save(
    result: Result, path: AnyPath, *, format: str | None = None, audio: PageAudio = True, force: bool = False
) -> None:
    """Write the result to `path`, whole or not at all, and never over its own recording."""
    chosen = check(path, format, transcript=result.transcript is not None)
    check_outputs([path], [s.path for s in result.sources if s.path and is_local(s.path)], force=force)
    data = render(result, chosen.name, audio=audio)
    with atomic_write(path) as temporary:
        temporary.write_bytes(data)


def load(path: AnyPath) -> Result:
    """Read a result's JSON, an RTTM file of one recording, or turns that were corrected in another program.

    That may be ELAN, Praat, Audacity, a spreadsheet, Word, or an editor of subtitles or text.
    """
    path = Path(path)
    if path.suffix.lower() == ".docx":
        result: Result = _function("formats.word:read")(path)
    else:
        text = read_text(path)
        result = _function(f"formats.{_reader(text, path)}")(text, path)
    return result


def _reader(text: str, path: Path) -> str:
    """Going by the text where it tells, since Audacity's labels, NVivo's table and prose are all `.txt`."""
    head, name, extension = text[:4096].lstrip(), path.name.lower(), path.suffix.lower()
    if extension == ".json" or head.startswith("{"):
        return "native:parse"
    if extension == ".rttm" or re.search(r"(?m)^\s*SPEAKER\s+\S+\s+\S+\s+[\d.]+\s+[\d.]+\s", head):
        return "rttm:parse_result"
    if extension == ".eaf" or "<ANNOTATION_DOCUMENT" in head:
        return "elan:parse"
    if extension == ".textgrid" or head.startswith('File type = "ooTextFile'):
        return "textgrid:parse"
    if extension in (".srt", ".vtt") or _function("transcript.cues:are_cues")(head):
        return "subtitles:parse"
    if extension in (".csv", ".tsv") or _function("formats.tables:has_header")(head):
        return "tables:parse_csv"
    if name.endswith(FORMATS["audacity"].extensions) or re.match(r"[\d.,]+[ \t]+[\d.,]+\s", head):
        return "tables:parse_labels"
    return "paragraphs:parse" if extension in (".txt", ".md", ".markdown") else "rttm:parse_result"
