"""The segmenter's network, made quicker, and deaf to the band that resampling spoils."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from diafuse.dsp.units import Floats
from diafuse.models.speedups.graphs import CONTRIB, Builder, quantise, written
from diafuse.models.speedups.sincnet import sincnet

FEATURES = "features"  # the name of the convolutions' output
FRAME_STEPS = 2  # of that output, in one of our frames


def without_top_band(filterbank: Floats) -> Floats:
    """The filters for 7.5 to 8 kHz give way to those just below: (2 * bands, 1, taps), even and then odd.

    Resampling to 16 kHz all but empties that band, and the network, which never saw it so, errs more.
    """
    halves = filterbank.reshape(2, -1, *filterbank.shape[1:]).copy()
    halves[:, -1] = halves[:, -2]
    return halves.reshape(filterbank.shape)


def rewrite(path: Path, samples: int, frames: int, strides: Sequence[int]) -> bytes:
    """The network from windows, (windows, 1, samples), to log-probabilities, (windows, frames, classes).

    The convolutions take a window at a time, which keeps it in the processor's cache. `strides` says how many
    of their steps each of the four LSTMs takes at once.
    """
    model, add = onnx.load(path, "protobuf"), Builder("quick")
    nodes, kinds = list(model.graph.node), [node.op_type for node in model.graph.node]
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    (filterbank,) = helper.get_node_attr_value(nodes[kinds.index("If")], "then_branch").node  # for mono audio
    body = sincnet(weights, without_top_band(weights[filterbank.input[1]]), samples)
    features = add("Scan", model.graph.input[0].name, output=FEATURES, body=body, num_scan_inputs=1)
    steps = FRAME_STEPS * frames
    x = add("Transpose", add("Slice", features, [0], [steps], [2]), perm=[2, 0, 1])

    layers = [[weights[name] for name in node.input[1:4]] for node in nodes if node.op_type == "LSTM"]
    for (inputs, recurrent, biases), (before, stride) in zip(layers, pairwise((1, *strides)), strict=True):
        if stride > before:
            x = add("Reshape", x, [steps // stride, stride // before, -1, inputs.shape[2]])
            x = add("ReduceMean", x, axes=[1], keepdims=0)
        x = _lstm(add, x, inputs, recurrent, _for_stride(biases, stride))

    *head, softmax = nodes[kinds.index("MatMul") :]
    add("Transpose", x, output=head[0].input[0], perm=[1, 0, 2])
    add.nodes += head
    scales = np.array([1, strides[-1] / FRAME_STEPS, 1], np.float32)
    logits = add("Resize", softmax.input[0], "", scales, mode="linear")
    add("LogSoftmax", logits, output=softmax.output[0], axis=-1)
    return written(model, add)


def _for_stride(biases: Floats, stride: int) -> Floats:
    """The biases with which an LSTM does in one step what it did in `stride`: (directions, 8 * units).

    A cell that takes in a share i a step and forgets 1 - f must now do `stride` times as much of each.
    While those shares are small, that adds log(stride) to their logits (Tallec and Ollivier 2018).
    """
    gates = biases.reshape(len(biases), 8, -1).copy()  # ONNX's order: input, output, forget, cell; twice
    gates[:, 0] += np.log(stride)
    gates[:, 2] -= np.log(stride)
    return gates.reshape(biases.shape)


def _lstm(add: Builder, x: str, inputs: Floats, recurrent: Floats, biases: Floats) -> str:
    """Both directions in eight bits, scaled gate by gate: (steps, windows, features) -> (..., 2 * units)."""
    rounded, scales = zip(quantise(inputs.mT), quantise(recurrent.mT), strict=True)
    ranges = [each for scale in scales for each in (scale, np.zeros_like(scale, np.int8))]
    unused = [""] * 4  # lengths, the two initial states, and peepholes
    shape = {"direction": "bidirectional", "hidden_size": recurrent.shape[2]}
    x = add("DynamicQuantizeLSTM", x, *rounded, biases, *unused, *ranges, domain=CONTRIB, **shape)
    return add("Reshape", add("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, -1])
