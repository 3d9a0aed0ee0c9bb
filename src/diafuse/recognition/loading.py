"""From a model's name or folder to a recogniser: found, or downloaded and converted once."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from diafuse.errors import ModelError, needs_extra
from diafuse.files import AnyPath, make_folder
from diafuse.models.catalogue import Model, model_folder
from diafuse.models.download import download
from diafuse.runtime import Progress, Runtime, no_progress

with needs_extra("asr"):
    from faster_whisper import download_model

    from diafuse.recognition import checkpoints
    from diafuse.recognition.whisper import Whisper

SIZES = ("tiny", "base", "small", "medium", "large-v2", "large-v3", "large-v3-turbo")
NAMES = (*SIZES, *(f"{size}.en" for size in SIZES[:4]), "turbo")
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
CONVERTED = ("config.json", "tokenizer.json", "model.bin")  # without the second, faster-whisper goes online

_load = lru_cache(1)(Whisper)  # so that a batch's meetings share it


def load_whisper(model: AnyPath, runtime: Runtime) -> Whisper:
    return _load(find_whisper(model, runtime.progress).absolute(), runtime.cores)


def find_whisper(model: AnyPath, progress: Progress = no_progress) -> Path:
    """The converted folder for a size, a repository on the Hugging Face Hub or a folder, in either layout."""
    folder = Path(model)
    # A folder that merely happens to be called "small" must not hide the default model.
    is_local = (folder / "config.json").is_file() if model in NAMES else folder.is_dir()
    return _local(folder) if is_local else _named(str(model), progress)


def _local(folder: Path) -> Path:
    converted = not (folder / checkpoints.WEIGHTS).is_file() or (folder / "model.bin").is_file()
    if missing := _missing(folder, CONVERTED if converted else checkpoints.FILES):
        raise ModelError(f"{folder}: not a Whisper model; it has no {', '.join(missing)}")
    if converted:
        return folder
    status = (folder / checkpoints.WEIGHTS).stat()
    stamp = crc32(ascii((folder.resolve(), status.st_size, status.st_mtime_ns)).encode())
    if not (kept := model_folder() / f"whisper-{stamp:08x}").is_dir():
        _convert(folder, kept)
    return kept


def _named(name: str, progress: Progress) -> Path:
    if name not in NAMES and not REPOSITORY.fullmatch(name):
        raise ModelError(
            f"{name}: no such recogniser; give a folder, a Hub repository or one of {', '.join(NAMES)}"
        )
    repository = name if "/" in name else f"openai/whisper-{'large-v3-turbo' if name == 'turbo' else name}"
    kept = model_folder() / f"whisper-{repository.removeprefix('openai/whisper-').replace('/', '--')}"
    if kept.is_dir():
        return kept
    with suppress(OSError, ValueError):  # faster-whisper may have a copy of its own
        if not _missing(theirs := Path(download_model(name, local_files_only=True)), CONVERTED):
            return theirs
    if os.environ.get("DIAFUSE_MODELS"):
        raise ModelError(f"{kept}: missing; copy it there, or give --asr-model a model's folder")
    with TemporaryDirectory(prefix=".download-", dir=make_folder(kept.parent)) as scratch:
        _download(repository, folder := Path(scratch, "model"), progress)
        if (folder / checkpoints.WEIGHTS).is_file():
            _convert(folder, kept)
        else:
            _keep(folder, kept)
    return kept


def _download(repository: str, folder: Path, progress: Progress) -> None:
    def get(file: str) -> Path:
        return download(Model("recogniser", repository, "main", file, "", stored_as=file), folder, progress)

    if b'"model_type"' in get("config.json").read_bytes():
        for file in checkpoints.FILES:
            get(file)
        return
    with suppress(ModelError):  # only large-v3 and later need it
        get("preprocessor_config.json")
    try:
        get("vocabulary.json")
    except ModelError:
        get("vocabulary.txt")
    for file in CONVERTED:
        get(file)


def _convert(checkpoint: Path, kept: Path) -> None:
    with TemporaryDirectory(prefix=".convert-", dir=make_folder(kept.parent)) as scratch:
        folder = make_folder(Path(scratch, "model"))
        try:
            checkpoints.convert(checkpoint, folder)
        except Exception as error:  # those of JSON, safetensors and the tokenizer share no base class
            raise ModelError(f"{checkpoint}: cannot convert it as a Whisper model: {error!r}") from None
        _keep(folder, kept)


def _keep(folder: Path, kept: Path) -> None:
    """A model appears whole or not at all."""
    try:
        folder.rename(kept)
    except OSError:
        if not kept.is_dir():  # another process may have been quicker
            raise


def _missing(folder: Path, files: tuple[str, ...]) -> list[str]:
    return [file for file in files if not (folder / file).is_file()]
