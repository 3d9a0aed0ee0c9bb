"""Writing a result in every format, and reading one back. Each format is a small module, loaded when used."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from diafuse.errors import InputError
from diafuse.files import AnyPath, atomic_write, check_outputs, read_text
from diafuse.formats import rttm
from diafuse.formats.sources import is_local
from diafuse.result import PageAudio, Result


@dataclass(frozen=True)
class Format:
    """One way to write a result."""

    name: str
    extensions: tuple[str, ...]  # the usual one first
    writer: str  # "module:function" under `diafuse`, from a result to text
    needs_transcript: bool = False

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
        Format("srt", (".srt",), "formats.subtitles:srt", needs_transcript=True),
        Format("vtt", (".vtt",), "formats.subtitles:vtt", needs_transcript=True),
        Format("whisperx", (".whisperx.json",), "formats.records:whisperx", needs_transcript=True),
        Format("seglst", (".seglst.json", ".seglst"), "formats.records:seglst"),
        Format("csv", (".csv",), "formats.tables:csv"),
        Format("audacity", (".labels.txt", ".audacity.txt", ".aud"), "formats.tables:audacity"),
        Format("textgrid", (".TextGrid",), "formats.textgrid:dumps"),
        Format("eaf", (".eaf",), "formats.elan:dumps"),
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
            f"{where}{chosen.name} needs a transcript: give --transcript FILE (in Python, with_transcript)"
        )
    return chosen


def _by_extension(path: Path) -> Format:
    known = {extension.lower(): format for format in FORMATS.values() for extension in format.extensions}
    matches = [extension for extension in known if path.name.lower().endswith(extension)]
    if not matches:
        usual = ", ".join(format.extension for format in FORMATS.values())
        raise InputError(f"{path}: the extension names no format; use one of {usual}")
    return known[max(matches, key=len)]


def dumps(result: Result, format: str, *, audio: PageAudio = True) -> str:
    """The result as text in the named format. `audio` matters only to a page."""
    chosen = check(None, format, transcript=result.transcript is not None)
    module, function = chosen.writer.split(":")
    write = getattr(import_module(f"diafuse.{module}"), function)
    text: str = write(result, audio) if chosen.name == "html" else write(result)
    # A file's name need not be valid Unicode. In JSON, the escapes that this makes read back.
    return text.encode(errors="backslashreplace").decode()


def save(
    result: Result, path: AnyPath, *, format: str | None = None, audio: PageAudio = True, force: bool = False
) -> None:
    """Write the result to `path` in UTF-8, whole or not at all."""
    chosen = check(path, format, transcript=result.transcript is not None)
    check_outputs([path], [s.path for s in result.sources if s.path and is_local(s.path)], force=force)
    text = dumps(result, chosen.name, audio=audio)
    with atomic_write(path) as temporary:
        temporary.write_bytes(text.encode())


def load(path: AnyPath) -> Result:
    """Read a result's JSON, or an RTTM file of one recording."""
    path = Path(path)
    text = read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        from diafuse.formats import native

        return native.parse(text, path)
    return rttm.parse_result(text, path)
