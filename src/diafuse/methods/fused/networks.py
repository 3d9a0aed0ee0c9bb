"""The weights of the method's three small networks, which `training/` makes from simulated meetings."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from diafuse.units import Floats

type Weights = Mapping[str, Floats]


@cache
def load_weights(name: str) -> Weights:
    """The arrays of one network, by layer."""
    with files(__package__).joinpath(f"{name}.npz").open("rb") as file:
        return dict(np.load(file))


def dense(weights: Weights, layer: str, inputs: Floats) -> Floats:
    """An affine layer: (..., inputs) -> (..., outputs)."""
    return inputs @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]


def judge(weights: Weights, inputs: Floats) -> Floats:
    """A network of two hidden layers: (cases, inputs) -> log-odds (cases,)."""
    hidden = relu(dense(weights, "hidden", relu(dense(weights, "input", inputs))))
    return dense(weights, "output", hidden)[:, 0]


def relu(values: Floats) -> Floats:
    return np.maximum(values, 0)
