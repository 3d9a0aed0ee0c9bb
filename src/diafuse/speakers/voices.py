"""The voices that the user knows by name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from diafuse import formats
from diafuse.audio.decode import is_media
from diafuse.audio.reopening import is_source
from diafuse.dsp.units import Floats
from diafuse.errors import InputError, ModelError
from diafuse.files import AnyPath
from diafuse.models.embedder import Embedder
from diafuse.models.loading import voice_model_path
from diafuse.result import Result
from diafuse.runtime import Progress, Runtime
from diafuse.speakers.listening import hear_sample

ANONYMOUS = re.compile(r"SPEAKER_\d+")


@dataclass(frozen=True)
class Voices:
    """People's embeddings by name, ready for any number of meetings."""

    embeddings: Mapping[str, tuple[float, ...]]  # unit length
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = field(default=(), repr=False)  # that were read, and must not be written over


def naming_model(choice: AnyPath | None, progress: Progress) -> Path:
    """The voice model's file, which names cannot do without."""
    if (path := voice_model_path(choice, progress)[0]) is None:
        raise ModelError("--voices needs the voice model; run `diafuse models`, or give --voice-model FILE")
    return path


def voice_files(path: AnyPath) -> list[Path]:
    """The file itself, or a folder's recordings and JSON files."""
    try:
        entries = sorted(Path(path).iterdir())
    except NotADirectoryError:
        return [Path(path)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return [each for each in entries if not each.name.startswith(".") and (_is_json(each) or is_media(each))]


def read_voices(path: AnyPath, embedder: Embedder, runtime: Runtime) -> Voices:
    """Hear each sample, and take the named speakers of each result. One name's voices are averaged."""
    files, results, notes = voice_files(path), {}, []
    for file in filter(_is_json, files):
        try:
            results[file] = formats.load(file)
        except InputError as error:
            if file == Path(path):
                raise
            notes.append(f"{error}; no names were taken from it")  # such as a transcript beside the results

    heard: list[tuple[str, Floats]] = []
    for file, result in results.items():
        named = [speaker for speaker in result.speakers if not ANONYMOUS.fullmatch(speaker)]
        if kept := [(name, np.array(result.embeddings[name])) for name in named if name in result.embeddings]:
            check_model(result, embedder, file)
        if lost := [name for name in named if name not in result.embeddings]:
            notes.append(f"{file}: holds no voice embedding of {', '.join(lost)}")
        heard += kept

    samples = [file for file in files if _is_sample(file, list(results.values()))]
    vectors = runtime.map(lambda file: hear_sample(file, embedder), samples, "voices")
    heard += zip((file.stem.strip() for file in samples), vectors, strict=True)
    if not heard:
        raise InputError(
            f"{path}: holds no named voice; give samples such as 'Ann Lee.wav', "
            "or the JSON of a run with the voice model whose speakers were named"
        )
    if len({len(vector) for _, vector in heard}) > 1:
        raise InputError(f"{path}: holds embeddings of different lengths, so a result there is damaged")
    sums = {name: np.sum([v for its, v in heard if its == name], axis=0) for name in dict(heard)}
    units = {name: tuple((total / (np.linalg.norm(total) or 1)).tolist()) for name, total in sums.items()}
    return Voices(units, tuple(notes), tuple(files))


def check_model(result: Result, embedder: Embedder, label: AnyPath) -> None:
    """Refuse a result whose embeddings cannot be compared with this model's."""
    if result.voice_model != embedder.fingerprint:
        raise InputError(
            f"{label}: its voices were embedded by another model ({result.voice_model}, not "
            f"{embedder.fingerprint}); give that one with --voice-model, or diarize it again"
        )


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_sample(path: Path, results: list[Result]) -> bool:
    """Whether a file bears a person's name, unlike a meeting that lies beside its result."""
    if _is_json(path) or not path.stem.strip() or ANONYMOUS.fullmatch(path.stem):
        return False
    return not any(len(result.speakers) > 1 and is_source(result, path) for result in results)
