"""ONNX Runtime sessions."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Literal

import onnxruntime

from diafuse.errors import DiafuseError, ModelError
from diafuse.files import atomic_write, make_folder
from diafuse.models.hub import digest, model_folder

REWRITE_VERSION = 2  # rises with any change in what `rewrite` makes, so that older copies are not used


def load_session(path: Path, kind: Literal["segmenter", "voice_model"]) -> onnxruntime.InferenceSession:
    """A session for a model's quicker form. Making that takes a second, so it is kept with the models."""
    kept = model_folder() / f"quick{REWRITE_VERSION}-{digest(path)[:16]}.onnx"
    with suppress(ModelError):
        return _session(kept, kept)
    content = getattr(import_module("diafuse.models.rewrite"), kind)(path)
    session = _session(content, path)
    with suppress(DiafuseError):  # the folder may be read-only
        make_folder(kept.parent)
        with atomic_write(kept) as draft:
            draft.write_bytes(content)
    return session


def _session(model: Path | bytes, label: Path) -> onnxruntime.InferenceSession:
    """A session that runs on its caller's thread.

    Callers run several batches at once instead, which scales better and gives the same result on any
    number of cores.
    """
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures are raised; nothing is printed
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"{label}: not an ONNX model that can be loaded") from error
