"""Eight-bit weights for the segmenter's LSTMs.

That takes a third off its time and changes under 0.2% of its decisions. Its convolutions stay as they are:
in eight bits they are slower and worse.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

LEVELS = 63  # each way; with seven bits, sums cannot saturate on processors that lack VNNI


def quantise_lstms(path: Path) -> bytes:
    """A model with each LSTM replaced by ONNX Runtime's DynamicQuantizeLSTM, scaled gate by gate."""
    model = onnx.load(path)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "LSTM":
            node.op_type, node.domain = "DynamicQuantizeLSTM", "com.microsoft"
            node.input.append("")  # no peepholes
            for name in node.input[1:3]:  # the input's weights, then the recurrent ones
                weights = numpy_helper.to_array(tensors[name]).mT  # (directions, inputs, gates)
                scale = np.abs(weights).max(axis=1) / LEVELS
                rounded = np.round(weights / scale[:, None]).astype(np.int8)
                tensors[name].CopyFrom(numpy_helper.from_array(rounded, name))
                for part, values in (("scale", scale), ("zero", np.zeros_like(scale, np.int8))):
                    model.graph.initializer.append(numpy_helper.from_array(values, f"{name}_{part}"))
                    node.input.append(f"{name}_{part}")
    del model.graph.value_info[:]
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()
