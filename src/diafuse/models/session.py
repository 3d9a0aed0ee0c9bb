"""ONNX Runtime sessions."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import onnxruntime

from diafuse.errors import DiafuseError, ModelError
from diafuse.files import atomic_write, make_folder
from diafuse.models.catalogue import digest, model_folder

REWRITE_VERSION = 4  # rises with any change in what `speedups` makes, so that older copies are not used


def open_session(path: Path, content: bytes | None = None) -> onnxruntime.InferenceSession:
    """A session for a model's file, or for `content` in its place, that runs on its caller's thread.

    Callers run several batches at once instead, which scales better and gives the same result on any
    number of cores.
    """
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures are raised; nothing is printed
    try:
        return onnxruntime.InferenceSession(content or path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"{path}: not an ONNX model that can be loaded") from error


def quick_session(
    path: Path, rewrite: Callable[[Path], bytes], form: str = "quick"
) -> onnxruntime.InferenceSession:
    """A session for a known model's quicker form. That takes a second to make, so it is kept."""
    kept = model_folder() / f"{form}{REWRITE_VERSION}-{digest(path)[:16]}.onnx"
    with suppress(ModelError):
        return open_session(kept)
    content = rewrite(path)
    with suppress(DiafuseError):  # the folder may be read-only
        make_folder(kept.parent)
        with atomic_write(kept, record=False) as draft:
            draft.write_bytes(content)
    return open_session(path, content)
