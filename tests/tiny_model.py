"""A voice model of another make, small enough to build in a test, that tells the example's voices apart."""

from functools import cache

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from recordings import RATE, solo
from scipy.linalg import eigh

from diafuse.dsp.features import fbank
from diafuse.runtime import one_blas_thread

UNITS, DIMENSIONS = 256, 16


def save_tiny_model(path, cosines=("0.0", "0.7")):
    """Random rectified units, pooled over time, and then discriminants fitted to the example meeting.

    `cosines` are the usual ones between two people and within one, for the file's metadata.
    """
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["features", "hidden"], ["sums"]),
            helper.make_node("Relu", ["sums"], ["units"]),
            helper.make_node("ReduceMean", ["units"], ["pooled"], axes=[1], keepdims=0),
            helper.make_node("Sub", ["pooled", "mean"], ["centred"]),
            helper.make_node("MatMul", ["centred", "projection"], ["embedding"]),
        ],
        "tiny",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", "frames", 80])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["batch", DIMENSIONS])],
        [numpy_helper.from_array(values.astype("f"), name) for name, values in _weights().items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, dict(zip(("different_cosine", "same_cosine"), cosines, strict=False)))
    onnx.save(model, path)
    return path


@cache
@one_blas_thread()
def _weights():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(80, UNITS)).astype("f") / 30
    pooled = []
    for name in ("Linda", "John", "Cori"):
        speech = solo(name)[solo(name) != 0]
        excerpts = [fbank(speech[at : at + RATE]) for at in range(0, len(speech) - RATE, RATE // 4)]
        pooled.append(np.array([((x - x.mean(axis=0)) @ hidden).clip(0).mean(axis=0) for x in excerpts]))
    means = np.array([own.mean(axis=0) for own in pooled])
    within = sum(np.cov(own.T) for own in pooled) / 3
    within += 0.001 * within.trace() / UNITS * np.eye(UNITS)
    projection = eigh(np.cov(np.vstack(pooled).T), within)[1][:, -DIMENSIONS:]
    return {"hidden": hidden, "mean": means.mean(axis=0), "projection": projection}
