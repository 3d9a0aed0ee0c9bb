"""The segmenter's network, made quicker, and deaf to the band that resampling spoils."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from diafuse.dsp.units import Floats
from diafuse.models.speedups.graphs import CONTRIB, Builder, quantise, written
from diafuse.models.speedups.sincnet import sincnet


def without_top_band(filterbank: Floats) -> Floats:
    """The filters for 7.5 to 8 kHz give way to those just below: (2 * bands, 1, taps), even and then odd.

    Resampling to 16 kHz all but empties that band, and the network, which never saw it so, errs more.
    """
    halves = filterbank.reshape(2, -1, *filterbank.shape[1:]).copy()
    halves[:, -1] = halves[:, -2]
    return halves.reshape(filterbank.shape)


def rewrite(path: Path, samples: int) -> bytes:
    """Each LSTM in eight bits, scaled gate by gate, and the convolutions in the frequency domain.

    Eight bits change under 0.2% of the decisions. The convolutions take a window at a time, which keeps it
    in the processor's cache.
    """
    model, add = onnx.load(path, "protobuf"), Builder("quick")
    nodes, kinds = list(model.graph.node), [node.op_type for node in model.graph.node]
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    (filterbank,) = helper.get_node_attr_value(nodes[kinds.index("If")], "then_branch").node  # for mono audio
    body = sincnet(weights, without_top_band(weights[filterbank.input[1]]), samples)
    rest = nodes[kinds.index("Transpose") :]
    add("Scan", model.graph.input[0].name, output=rest[0].input[0], body=body, num_scan_inputs=1)
    for node in rest:
        if node.op_type == "LSTM":
            node.op_type, node.domain = "DynamicQuantizeLSTM", CONTRIB
            node.input.append("")  # no peepholes
            for index in (1, 2):  # the input's weights, then the recurrent ones
                rounded, scale = quantise(weights[node.input[index]].mT)
                node.input[index] = add.constant(rounded)
                node.input.extend(map(add.constant, (scale, np.zeros_like(scale, np.int8))))
        add.nodes.append(node)
    return written(model, add)
