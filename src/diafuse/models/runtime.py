"""ONNX Runtime sessions."""

from pathlib import Path

import onnxruntime

from diafuse.errors import ModelError


def load_session(path: Path, content: bytes | None = None) -> onnxruntime.InferenceSession:
    """A session for a file, or for `content` made from it, that runs on its caller's thread.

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
