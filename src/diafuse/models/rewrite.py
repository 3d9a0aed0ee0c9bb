"""Quicker forms of the two pretrained networks: the pinned segmenter, and any export of a voice model."""

from pathlib import Path

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from diafuse.dsp.units import Floats, Ints
from diafuse.models.graphs import CONTRIB, Builder, read, written
from diafuse.models.sincnet import sincnet

LEVELS = 63  # each way; with seven bits, sums cannot saturate on processors that lack VNNI
WIDE = 128  # inputs and outputs, at least, of a layer that is quicker in eight bits


def segmenter(path: Path) -> bytes:
    """Each LSTM in eight bits, scaled gate by gate, and the convolutions in the frequency domain.

    Eight bits change under 0.2% of the decisions. The convolutions take a window at a time, which keeps it
    in the processor's cache.
    """
    model, add = read(path), Builder("quick")
    nodes, kinds = list(model.graph.node), [node.op_type for node in model.graph.node]
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    (filterbank,) = helper.get_node_attr_value(nodes[kinds.index("If")], "then_branch").node  # for mono audio
    body, rest = sincnet(weights, weights[filterbank.input[1]]), nodes[kinds.index("Transpose") :]
    add("Scan", model.graph.input[0].name, output=rest[0].input[0], body=body, num_scan_inputs=1)
    for node in rest:
        if node.op_type == "LSTM":
            node.op_type, node.domain = "DynamicQuantizeLSTM", CONTRIB
            node.input.append("")  # no peepholes
            for index in (1, 2):  # the input's weights, then the recurrent ones
                rounded, scale = _quantise(weights[node.input[index]].mT)
                node.input[index] = add.constant(rounded)
                node.input.extend(map(add.constant, (scale, np.zeros_like(scale, np.int8))))
        add.nodes.append(node)
    return written(model, add)


def voice_model(path: Path) -> bytes:
    """A voice model in half the time, for up to two seconds of speech, and with signed embeddings.

    Some exports of CAM++ end in a ReLU, with which short excerpts are confused half as often again.
    """
    model, add = read(path), Builder("quick")
    graph = model.graph
    makers = {name: node for node in graph.node for name in node.output}
    if (last := makers.get(graph.output[0].name)) and last.op_type == "Relu":
        last.op_type = "Identity"

    # CAM++'s context is the mean of all frames plus that of the two seconds around each: here the same mean.
    pooled = {node.input[0] for node in graph.node if node.op_type in ("AveragePool", "Pad")}
    for node in graph.node:
        mean = makers.get(node.input[0]) if node.op_type == "Add" else None
        if mean and mean.op_type == "ReduceMean" and mean.input[0] in pooled:
            node.input[1] = node.input[0]

    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        weights = tensors.get(node.input[1]) if node.op_type == "Conv" else None
        if weights and weights.dims[2:] == [1] and min(weights.dims[:2]) >= WIDE and _is_plain(node):
            _pointwise(add, node, numpy_helper.to_array(weights)[..., 0].T)
        else:
            add.nodes.append(node)
    return written(model, add)


def _is_plain(convolution: NodeProto) -> bool:
    """Whether it has one group, no stride and no padding."""
    found = {each.name: {*each.ints} or {each.i} for each in convolution.attribute}
    return all(
        found.get(name, usual) == usual for name, usual in dict(group={1}, strides={1}, pads={0}).items()
    )


def _pointwise(add: Builder, node: NodeProto, weights: Floats) -> None:
    """A convolution of width one as an eight-bit matrix product; `weights` is (inputs, outputs)."""
    frames = add("Transpose", node.input[0], perm=[0, 2, 1])
    product = add("DynamicQuantizeMatMul", frames, *_quantise(weights), "", *node.input[2:], domain=CONTRIB)
    add("Transpose", product, output=node.output[0], perm=[0, 2, 1])


def _quantise(weights: Floats) -> tuple[Ints, Floats]:
    """(..., inputs, outputs) -> integers of that shape, and each output's scale."""
    scale = np.abs(weights).max(axis=-2).clip(1e-20) / LEVELS
    return np.round(weights / scale[..., None, :]).astype(np.int8), scale
