"""ONNX Runtime sessions, loaded once a process."""

from functools import cache
from pathlib import Path

import onnxruntime

from diafuse.errors import ModelError


@cache
def load_session(path: Path) -> onnxruntime.InferenceSession:
    """A session that runs on its caller's thread.

    Callers run several batches at once instead, which scales better and gives the same result on any
    number of cores.
    """
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures are raised; nothing is printed
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"{path}: not an ONNX model that can be loaded") from error
