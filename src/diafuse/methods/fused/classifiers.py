"""The method's three small networks, which `training/` fits on simulated meetings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from diafuse.dsp.units import Floats
from diafuse.errors import ModelError

type Inputs = Mapping[str, Floats]  # by name; they broadcast to one shape


@dataclass(frozen=True)
class Network:
    """A network's weights by layer, and the names of the inputs that it was trained on."""

    name: str
    inputs: tuple[str, ...]
    weights: Mapping[str, Floats]

    def arrange(self, inputs: Inputs) -> Floats:
        """`stack`, having checked that these are the inputs that the network knows."""
        if tuple(inputs) != self.inputs:
            odd = sorted(set(inputs) ^ set(self.inputs)) or "their order"
            raise ModelError(f"the {self.name} network was trained on other inputs ({odd}); train it again")
        return stack(inputs)

    def dense(self, layer: str, values: Floats) -> Floats:
        """An affine layer: (..., inputs) -> (..., outputs)."""
        return values @ self.weights[f"{layer}.weight"].T + self.weights[f"{layer}.bias"]


@cache
def load_network(name: str) -> Network:
    """One of the networks that ship in the package."""
    with files(__package__).joinpath(f"{name}.npz").open("rb") as file:
        arrays = dict(np.load(file))
    return Network(name, tuple(arrays.pop("inputs").tolist()), arrays)


def stack(inputs: Inputs) -> Floats:
    """Named inputs side by side: -> (..., inputs)."""
    shape = np.broadcast_shapes(*{np.shape(values) for values in inputs.values()})
    stacked = np.empty((len(inputs), *shape), np.float32)
    for row, values in enumerate(inputs.values()):
        stacked[row] = values
    return np.moveaxis(stacked, 0, -1)


def named(stem: str, parts: tuple[str, ...], rows: Floats) -> dict[str, Floats]:
    """An input for each row, called `stem.part`."""
    return dict(zip(_names(stem, parts), rows, strict=True))


@cache
def _names(stem: str, parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{stem}.{part}" for part in parts)


def classify(network: Network, inputs: Inputs) -> Floats:
    """A network of two hidden layers: inputs of (cases,) -> log-odds (cases,)."""
    hidden = relu(network.dense("hidden", relu(network.dense("input", network.arrange(inputs)))))
    return network.dense("output", hidden)[:, 0]


def relu(values: Floats) -> Floats:
    return np.maximum(values, 0)
