"""The segmenter's three convolutional layers, done block by block in the frequency domain.

A filter that moves s samples at a time is one of 1/s the length over s interleaved signals. On a block of
those, the correlation theorem gives y = F^-1 (conj(F w) . F x). Transforms this short are matrix products,
and the whole takes half the time of the plain sums, with the same result.
"""

from collections.abc import Mapping

import numpy as np
from onnx import GraphProto, TensorProto, helper

from diafuse.dsp.units import Floats
from diafuse.models.speedups.graphs import Builder

SINC_STRIDE = 10  # samples
POOL = 3  # steps, of which each layer keeps the largest
BLOCK_STEPS = 12 * POOL  # of output; shorter blocks overlap more, and longer ones cost more to invert


def sincnet(weights: Mapping[str, Floats], filterbank: Floats, samples: int) -> GraphProto:
    """One window's features, (1, samples) -> (features, steps), from the weights by their names."""
    add = Builder("sincnet")

    def normalised(signals: str, layer: str) -> str:
        scale, bias = (weights[f"sincnet.{layer}.{part}"] for part in ("weight", "bias"))
        return add("InstanceNormalization", signals, scale, bias)

    signals, steps = normalised(add("Unsqueeze", "window", [0]), "wav_norm1d"), samples
    learnt = [(weights[f"sincnet.conv1d.{layer}.weight"], 1) for layer in (1, 2)]  # normalising undoes a bias
    for layer, (filters, stride) in enumerate([(filterbank, SINC_STRIDE), *learnt]):
        blocks = _convolve(add, signals, steps, filters, stride)
        steps = ((steps - filters.shape[2]) // stride + 1) // POOL
        pooled = _pool(add, blocks if layer else add("Abs", blocks), len(filters), steps)
        signals = add("LeakyRelu", normalised(pooled, f"norm1d.{layer}"))
    window = helper.make_tensor_value_info("window", TensorProto.FLOAT, [1, samples])
    features = helper.make_tensor_value_info(add("Squeeze", signals, [0]), TensorProto.FLOAT, None)
    return helper.make_graph(add.nodes, "sincnet", [window], [features], add.constants)


def _convolve(add: Builder, signals: str, steps: int, filters: Floats, stride: int) -> str:
    """(1, inputs, steps) with filters of (outputs, inputs, taps) -> (BLOCK_STEPS, outputs * blocks)."""
    filters = np.pad(filters, ((0, 0), (0, 0), (0, -filters.shape[2] % stride)))
    phases = filters.mT.reshape(len(filters), -1, stride * filters.shape[1])  # (outputs, taps, signals)
    rows, size = steps // stride, BLOCK_STEPS + phases.shape[1] - 1
    blocks = np.arange(size)[:, None] + np.arange(0, rows, BLOCK_STEPS)

    transform = np.fft.rfft(np.eye(size), axis=0)
    forward = np.stack([transform.real, transform.imag], axis=1).reshape(-1, size)  # (bins * 2, size)
    gains = np.fft.rfft(phases.astype(float), size, axis=1).conj().swapaxes(0, 1)
    products = np.block([[gains.real, -gains.imag], [gains.imag, gains.real]])  # a matrix for each bin
    inverse = np.fft.irfft(np.kron(np.eye(len(gains)), [1, 1j]), size, axis=0)[:BLOCK_STEPS]

    x = add("Reshape", add("Transpose", signals, perm=[0, 2, 1]), [rows, -1])  # (rows, signals)
    x = add("Gather", x, blocks.clip(max=rows - 1))  # (size, blocks, signals)
    x = add("Transpose", x, perm=[0, 2, 1])
    for matrices in (forward, products, inverse):
        x = add("Reshape", x, [*matrices.shape[:-2], matrices.shape[-1], -1])
        x = add("MatMul", matrices.astype(np.float32), x)
    return x


def _pool(add: Builder, blocks: str, outputs: int, steps: int) -> str:
    """(BLOCK_STEPS, outputs * blocks) -> (1, outputs, steps)."""
    x = add("ReduceMax", add("Reshape", blocks, [BLOCK_STEPS // POOL, POOL, -1]), axes=[1], keepdims=0)
    return add("Slice", add("Reshape", add("Transpose", x), [1, outputs, -1]), [0], [steps], [2])
