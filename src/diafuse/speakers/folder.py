"""The user's own files in a folder of voices: samples, and results whose speakers were named."""

from dataclasses import dataclass
from pathlib import Path

from diafuse import formats
from diafuse.audio.decode import is_media
from diafuse.audio.reopening import is_source
from diafuse.errors import InputError
from diafuse.files import AnyPath
from diafuse.result import Result
from diafuse.speakers import store
from diafuse.speakers.labels import UNNAMED


@dataclass(frozen=True)
class Contents:
    """What a folder holds beside the library's own file."""

    samples: dict[Path, str]  # with the name that each bears
    results: dict[Path, Result]
    notes: tuple[str, ...]


def voice_files(path: AnyPath) -> list[Path]:
    """The file itself, or a folder's recordings and JSON files. None, if there is nothing there yet."""
    try:
        entries = sorted(Path(path).iterdir())
    except FileNotFoundError:
        return []
    except NotADirectoryError:
        return [Path(path)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return [each for each in entries if not each.name.startswith(".") and (is_json(each) or is_media(each))]


def read_contents(path: Path) -> Contents:
    """Sort a folder's files, or one file, with no model and without decoding any audio."""
    files, results, notes = [file for file in voice_files(path) if file.name != store.FILE], {}, []
    for file in filter(is_json, files):
        try:
            results[file] = formats.load(file)
        except InputError as error:
            if file == path:
                raise
            notes.append(f"{error}; no names were taken from it")  # such as a transcript beside the results
    meetings = [result for result in results.values() if len(result.speakers) > 1]
    samples = {file: file.stem.strip() for file in files if _is_sample(file, meetings)}
    return Contents(samples, results, tuple(notes))


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_sample(path: Path, meetings: list[Result]) -> bool:
    """Whether a file bears a person's name, unlike a meeting that lies beside its result."""
    if is_json(path) or not path.stem.strip() or UNNAMED.fullmatch(path.stem):
        return False
    return not any(is_source(meeting, path) for meeting in meetings)
