"""A pinned model's one download from the Hugging Face Hub."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from diafuse.errors import DiafuseError, ModelError
from diafuse.files import atomic_write, make_folder
from diafuse.models.catalogue import Model, model_folder
from diafuse.runtime import Progress, no_progress

CONNECT_SECONDS = 2.0  # for each of the Hub's addresses
BRIEF_SECONDS = 4.0  # of silence from the Hub, after which a run goes on without an optional model
RETRIES = 3  # while the Hub is busy: after 1, 2 and 4 s, or the wait that it names
BUSY = (429, 503)  # HTTP statuses
REST_SECONDS = 24 * 3600  # after any other failure, before a run asks for an optional model again


def fetch(model: Model, progress: Progress = no_progress, patience: float | None = None) -> Path:
    """A model's file, downloaded on first use. A folder that the user named is used as it is."""
    folder = model_folder()
    if os.environ.get("DIAFUSE_MODELS") and not model.is_in(folder):
        raise ModelError(f"{model.path(folder)}: missing or damaged")
    return download(model, folder, progress, patience)


def fetch_optional(model: Model, progress: Progress = no_progress) -> Path | None:
    """The same for a model that a run can do without, and so neither waits for nor keeps asking for."""
    folder = model_folder()
    with suppress(DiafuseError):
        if model.is_in(folder) or not _failed_lately(model, folder):
            return fetch(model, progress, BRIEF_SECONDS)
    return None


def download(
    model: Model, folder: Path, progress: Progress = no_progress, patience: float | None = None
) -> Path:
    """Put a model into a folder unless it is there.

    `patience` is the seconds of silence to put up with; by default the Hub client's HF_HUB_DOWNLOAD_TIMEOUT.
    """
    path = model.path(folder)
    if model.is_in(folder):
        return path
    make_folder(path.parent)
    try:
        with atomic_write(path, record=False) as draft:
            if model.is_in(model_folder()):
                shutil.copyfile(model.path(model_folder()), draft)
            else:
                _from_hub(model, folder, draft, progress, patience)
    except DiafuseError:
        if not model.is_in(folder):  # another process may have been quicker
            raise
    _failure_mark(model, folder).unlink(missing_ok=True)
    return path


def _from_hub(model: Model, folder: Path, draft: Path, progress: Progress, patience: float | None) -> None:
    """An anonymous GET with the Hub client's endpoint, proxies and retries. A failure marks `folder`.

    `hf_hub_download` will not do: the environment overrides its time-out, and its headers describe the
    machine.
    """
    import httpx2
    from huggingface_hub import constants, hf_hub_url
    from huggingface_hub.utils import http_stream_backoff

    if constants.HF_HUB_OFFLINE:
        raise ModelError(f"cannot download the {model.name}: HF_HUB_OFFLINE is set")
    request = http_stream_backoff(
        "GET",
        hf_hub_url(model.repository, model.file, revision=model.commit),
        timeout=httpx2.Timeout(patience or constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=CONNECT_SECONDS),
        max_retries=RETRIES,
        retry_on_status_codes=BUSY,
        retry_on_exceptions=(),  # with no network, go on at once
    )
    try:
        with request as response, draft.open("wb") as file:
            size = float(response.raise_for_status().headers.get("Content-Length", "inf"))
            for chunk in response.iter_bytes():
                file.write(chunk)
                progress(f"downloading the {model.name}", min(file.tell() / size, 1.0))
        if not model.matches(draft):
            raise OSError("what arrived has the wrong checksum")
    except (httpx2.HTTPError, OSError, ImportError, ValueError) as error:  # the last two: an unusable proxy
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status not in BUSY:
            with suppress(OSError):
                _failure_mark(model, folder).touch()
        cause = f"refused with HTTP status {status}" if status else error
        raise ModelError(f"cannot download the {model.name} from {model.repository}: {cause}") from None


def _failure_mark(model: Model, folder: Path) -> Path:
    return model.path(folder).with_suffix(".failed")


def _failed_lately(model: Model, folder: Path) -> bool:
    mark = _failure_mark(model, folder)
    return mark.exists() and abs(time.time() - mark.stat().st_mtime) < REST_SECONDS
