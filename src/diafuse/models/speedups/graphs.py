"""Extending and writing ONNX graphs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from diafuse.dsp.units import Floats, Ints

CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
LEVELS = 63  # each way; with seven bits, sums cannot saturate on processors that lack VNNI


class Builder:
    """New nodes and constants, whose names begin with `stem`. Tensors are passed about by name."""

    def __init__(self, stem: str) -> None:
        self._stem = stem
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: str | ArrayLike, output: str = "", **attributes: Any) -> str:
        """Add a node, and return its output."""
        inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
        output = output or f"{self._stem}.node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: ArrayLike) -> str:
        name = f"{self._stem}.constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


def quantise(weights: Floats) -> tuple[Ints, Floats]:
    """(..., inputs, outputs) -> integers of that shape, and each output's scale."""
    scale = np.abs(weights).max(axis=-2).clip(1e-20) / LEVELS
    return np.round(weights / scale[..., None, :]).astype(np.int8), scale


def written(model: ModelProto, built: Builder) -> bytes:
    """The model with the builder's nodes for its own, less all that its outputs do not depend on."""
    graph, kept = model.graph, []
    needed = {output.name for output in graph.output}
    for node in reversed(built.nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(_operands(node))
    inputs = [each for each in graph.input if each.name in needed]
    constants = [each for each in (*graph.initializer, *built.constants) if each.name in needed]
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
