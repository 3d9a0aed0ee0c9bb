"""Quicker forms of the two pretrained networks: the pinned segmenter, and any export of a voice model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper

from diafuse.errors import ModelError
from diafuse.units import Floats, Ints

LEVELS = 63  # each way; with seven bits, sums cannot saturate on processors that lack VNNI
WIDE = 128  # inputs and outputs, at least, of a layer that is quicker in eight bits
CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators


def segmenter(path: Path) -> bytes:
    """Each LSTM in eight bits, scaled gate by gate.

    That takes a third off the time and changes under 0.2% of the decisions. In eight bits the convolutions
    would be slower and worse; they are only made two-dimensional.
    """
    model = _read(path)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "LSTM":
            node.op_type, node.domain = "DynamicQuantizeLSTM", CONTRIB
            node.input.append("")  # no peepholes
            for index in (1, 2):  # the input's weights, then the recurrent ones
                name = node.input[index]
                rounded, scale = _quantise(numpy_helper.to_array(tensors[name]).mT)
                zero = np.zeros_like(scale, np.int8)
                node.input[index], *rest = _add(model.graph, name, rounded=rounded, scale=scale, zero=zero)
                node.input.extend(rest)
    return _written(model, _in_two_dimensions(model.graph))


def _in_two_dimensions(graph: GraphProto) -> list[NodeProto]:
    """The segmenter's nodes, with its convolutions working on an image one pixel high.

    Only for images does ONNX Runtime have direct kernels, which take a quarter off these layers.
    """
    nodes, kinds = list(graph.node), [node.op_type for node in graph.node]
    choice, end = nodes[kinds.index("If")], kinds.index("Transpose")
    (filterbank,) = next(each.g for each in choice.attribute if each.name == "then_branch").node
    filterbank.output[0] = choice.output[0]  # the other branch is for audio that is not mono
    choice.CopyFrom(filterbank)
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for node in nodes[:end]:
        if node.op_type == "Conv":
            tensors[node.input[1]].dims.insert(2, 1)
        for each in node.attribute:
            if each.ints:
                each.ints[:] = [0] * 4 if each.name == "pads" else [1, *each.ints]
    (axis,) = _add(graph, "height", axis=np.array([2]))
    widen = helper.make_node("Unsqueeze", [nodes[0].input[0], axis], ["image"])
    flatten = helper.make_node("Squeeze", ["features", axis], nodes[end - 1].output)
    nodes[0].input[0], nodes[end - 1].output[0] = "image", "features"
    return [widen, *nodes[:end], flatten, *nodes[end:]]


def voice_model(path: Path) -> bytes:
    """A voice model in half the time, for up to two seconds of speech, and with signed embeddings.

    Some exports of CAM++ end in a ReLU, with which short excerpts are confused half as often again.
    """
    model = _read(path)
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
    nodes = []
    for node in graph.node:
        weights = tensors.get(node.input[1]) if node.op_type == "Conv" else None
        if weights and weights.dims[2:] == [1] and min(weights.dims[:2]) >= WIDE and _is_plain(node):
            nodes += _pointwise(graph, node, numpy_helper.to_array(weights)[..., 0].T)
        else:
            nodes.append(node)
    return _written(model, nodes)


def _is_plain(convolution: NodeProto) -> bool:
    """Whether it has one group, no stride and no padding."""
    found = {each.name: {*each.ints} or {each.i} for each in convolution.attribute}
    return all(
        found.get(name, usual) == usual for name, usual in dict(group={1}, strides={1}, pads={0}).items()
    )


def _pointwise(graph: GraphProto, node: NodeProto, weights: Floats) -> list[NodeProto]:
    """A convolution of width one as an eight-bit matrix product; `weights` is (inputs, outputs)."""
    rounded, scale = _quantise(weights)
    output = node.output[0]
    frames, product = f"{output}_frames", f"{output}_product"
    operands = [frames, *_add(graph, output, rounded=rounded, scale=scale), "", *node.input[2:]]
    return [
        helper.make_node("Transpose", node.input[:1], [frames], perm=[0, 2, 1]),
        helper.make_node("DynamicQuantizeMatMul", operands, [product], domain=CONTRIB),
        helper.make_node("Transpose", [product], [output], perm=[0, 2, 1]),
    ]


def _quantise(weights: Floats) -> tuple[Ints, Floats]:
    """(..., inputs, outputs) -> integers of that shape, and each output's scale."""
    scale = np.abs(weights).max(axis=-2).clip(1e-20) / LEVELS
    return np.round(weights / scale[..., None, :]).astype(np.int8), scale


def _add(graph: GraphProto, stem: str, **arrays: Floats | Ints) -> list[str]:
    """Give a graph some constants, and return their names."""
    tensors = [numpy_helper.from_array(array, f"{stem}_{part}") for part, array in arrays.items()]
    graph.initializer.extend(tensors)
    return [tensor.name for tensor in tensors]


def _read(path: Path) -> ModelProto:
    try:
        model = onnx.load(path, "protobuf")
    except Exception as error:  # protobuf's and onnx's errors share no base class
        raise ModelError(f"{path}: not an ONNX model that can be loaded") from error
    if not model.graph.output:
        raise ModelError(f"{path}: not an ONNX model that can be loaded")
    return model


def _written(model: ModelProto, nodes: list[NodeProto]) -> bytes:
    """The model with these nodes, less all that its outputs no longer depend on."""
    graph, kept = model.graph, []
    needed = {output.name for output in graph.output}
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(_operands(node))
    inputs = [each for each in graph.input if each.name in needed]
    constants = [each for each in graph.initializer if each.name in needed]
    opsets = [
        *(each for each in model.opset_import if each.domain != CONTRIB),
        helper.make_opsetid(CONTRIB, 1),
    ]
    pruned = helper.make_graph(kept[::-1], graph.name, inputs, graph.output, constants)
    return helper.make_model(pruned, opset_imports=opsets, ir_version=model.ir_version).SerializeToString()


def _operands(node: NodeProto) -> Iterator[str]:
    """The names that a node reads, also from within its branches."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _operands(inner)
