"""Where the two models are on this machine, and their one download from the Hugging Face Hub."""

import hashlib
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from diafuse.errors import DiafuseError, ModelError
from diafuse.files import AnyPath, atomic_write, make_folder
from diafuse.options import Options
from diafuse.runtime import Progress, no_progress

CONNECT_SECONDS = 3.0  # for each of the Hub's addresses
BRIEF_SECONDS = 4.0  # of silence from the Hub, after which a run goes on without the voice model
PATIENT_SECONDS = 10.0  # the same for any other download; the Hub client's own default
RETRY_SECONDS = 24 * 3600  # after a failure, before a run asks for the voice model again


@dataclass(frozen=True)
class Model:
    """One file on the Hub, pinned by commit and by content."""

    name: str
    repository: str
    commit: str
    file: str
    sha256: str

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name.replace(' ', '-')}-{self.sha256[:8]}.onnx"

    def is_in(self, folder: Path) -> bool:
        """Whether the folder holds an undamaged copy."""
        return self.path(folder).is_file() and digest(self.path(folder)) == self.sha256


SEGMENTER = Model(
    "segmenter",
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    "onnx/model.onnx",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
)
VOICE = Model(
    "voice model",
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)


def models_for(options: Options, progress: Progress = no_progress) -> tuple[Path | None, str | None]:
    """Get what a run needs, and return what `voice_model_path` does.

    The segmenter comes first, so that having no network at all does not count against the voice model.
    """
    if options.method == "fused":
        segmenter_path(progress)
    return voice_model_path(options.voice_model, progress) if options.wants_voice else (None, None)


def segmenter_path(progress: Progress = no_progress) -> Path:
    """The segmenter's file, downloaded on first use."""
    folder = model_folder()
    try:
        return _find(SEGMENTER, folder) or download(SEGMENTER, folder, progress)
    except ModelError as error:
        raise ModelError(
            f"{error}; run `diafuse models FOLDER` where there is a network and set DIAFUSE_MODELS to a copy"
            " of that folder, or use `--method icsi`, which needs no model"
        ) from None


def voice_model_path(
    choice: AnyPath | None, progress: Progress = no_progress
) -> tuple[Path | None, str | None]:
    """The voice model's file, if any, and a note for the user if it should have been there.

    `choice` is a file or "none"; without one, DIAFUSE_VOICE_MODEL decides, and then the pinned model is
    downloaded on first use. A download that fails is not tried again for a day.
    """
    if choice := choice or os.environ.get("DIAFUSE_VOICE_MODEL"):
        if str(choice).lower() == "none":
            return None, None
        if not Path(choice).is_file():
            raise ModelError(f"{choice}: no such voice model; give an ONNX file, or none")
        return Path(choice), None
    folder = model_folder()
    try:
        if path := _find(VOICE, folder):
            return path, None
        if not _failed_lately(VOICE, folder):
            return download(VOICE, folder, progress, BRIEF_SECONDS), None
    except DiafuseError:
        pass
    return None, "the voice model could not be downloaded, so it was not used; `diafuse models` tries again"


def model_folder() -> Path:
    """DIAFUSE_MODELS, or else diafuse's own corner of the Hugging Face cache."""
    if chosen := os.environ.get("DIAFUSE_MODELS"):
        return Path(chosen).expanduser()
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(home).expanduser() / "assets" / "diafuse"


def download(
    model: Model, folder: Path, progress: Progress = no_progress, patience: float = PATIENT_SECONDS
) -> Path:
    """Put a model into a folder unless it is there, giving up after `patience` seconds of silence."""
    path = model.path(folder)
    if model.is_in(folder):
        return path
    make_folder(folder)
    if model.is_in(model_folder()):
        content = model.path(model_folder()).read_bytes()
    else:
        content = _from_hub(model, folder, progress, patience)
    try:
        with atomic_write(path) as draft:
            draft.write_bytes(content)
    except DiafuseError:
        if not model.is_in(folder):  # another process may have been quicker
            raise
    _failure_mark(model, folder).unlink(missing_ok=True)
    return path


def digest(path: Path) -> str:
    """A file's SHA-256, computed again only when the file changes."""
    status = path.stat()
    return _digest(path.absolute(), status.st_size, status.st_mtime_ns)


@cache
def _digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _find(model: Model, folder: Path) -> Path | None:
    """The model's file, or None if it may be downloaded. A folder that the user named is used as it is."""
    if model.is_in(folder):
        return model.path(folder)
    if os.environ.get("DIAFUSE_MODELS"):
        raise ModelError(f"{model.path(folder)}: missing or damaged")
    return None


def _failure_mark(model: Model, folder: Path) -> Path:
    return model.path(folder).with_suffix(".failed")


def _failed_lately(model: Model, folder: Path) -> bool:
    mark = _failure_mark(model, folder)
    return mark.exists() and abs(time.time() - mark.stat().st_mtime) < RETRY_SECONDS


def _from_hub(model: Model, folder: Path, progress: Progress, patience: float) -> bytes:
    """The model's checked content. A failure leaves its mark in `folder`."""
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        raise ModelError(f"cannot download the {model.name}: HF_HUB_OFFLINE is set")
    if model is SEGMENTER:  # nothing goes on without it, so wait for a slow mirror if the user asks to
        patience = max(patience, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    try:
        content = _fetch(model, progress, patience)
        if hashlib.sha256(content).hexdigest() != model.sha256:
            raise ValueError("what arrived has the wrong checksum")
    except Exception as error:  # the HTTP library under huggingface_hub, and its errors, vary by version
        with suppress(OSError):
            _failure_mark(model, folder).touch()
        raise ModelError(f"cannot download the {model.name} from {model.repository}: {error}") from None
    return content


def _fetch(model: Model, progress: Progress, patience: float) -> bytes:
    """One anonymous GET through the Hub's client, which knows the user's endpoint and proxies.

    `hf_hub_download` will not do: it lets the environment override its time-out, retries for minutes, prints,
    and reports on the machine in its headers. The request has its own thread because no socket time-out
    covers a name lookup.
    """
    from huggingface_hub import get_session, hf_hub_url

    url = hf_hub_url(model.repository, model.file, revision=model.commit)
    timeouts = (CONNECT_SECONDS, patience, patience, patience)  # connect, read, write, pool
    events: SimpleQueue[float | bytes | Exception] = SimpleQueue()  # shares done, then the outcome

    def receive() -> None:
        try:
            with get_session().stream("GET", url, timeout=timeouts, follow_redirects=True) as response:
                if response.status_code != 200:
                    raise ConnectionError(f"refused with HTTP status {response.status_code}")
                size = float(response.headers.get("Content-Length", "inf"))
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    events.put(min(len(content) / size, 1.0))
            events.put(bytes(content))
        except Exception as error:
            events.put(error)

    Thread(target=receive, daemon=True).start()
    try:
        while isinstance(event := events.get(timeout=patience), float):
            progress(f"downloading the {model.name}", event)
    except Empty:
        raise TimeoutError(f"no answer in {patience:g} s") from None
    if isinstance(event, Exception):
        raise event
    return event
