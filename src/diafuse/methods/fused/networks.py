"""The weights of the method's two small networks, which `training/` makes from simulated meetings."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from diafuse.units import Floats

Weights = Mapping[str, Floats]


@cache
def load_weights(name: str) -> Weights:
    """The arrays of one network, by layer."""
    with files(__package__).joinpath(f"{name}.npz").open("rb") as file:
        return dict(np.load(file))


def dense(weights: Weights, layer: str, inputs: Floats) -> Floats:
    """An affine layer: (..., inputs) -> (..., outputs)."""
    return inputs @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]


def relu(values: Floats) -> Floats:
    return np.maximum(values, 0)
