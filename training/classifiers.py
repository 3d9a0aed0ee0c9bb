"""Fitting `diafuse.methods.fused.classifiers.classify`, the shape of the merging and the counting network."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import nn

from diafuse.dsp.units import Bools, Floats
from diafuse.methods.fused.classifiers import Inputs, Network, stack

INPUT_NOISE = 0.05
# Inputs that hold for a whole meeting would let a network learn each meeting by heart.
MEETING_NOISE = 0.25
LEAST_STEPS = 1000  # in an epoch; fewer examples come in smaller batches
LARGEST_BATCH = 1024

type Examples = tuple[Inputs, Bools, Floats]  # inputs, the right answers, and how much each matters


def untrained(name: str, inputs: Inputs, units: tuple[int, int]) -> Network:
    return to_network(name, inputs, _model(len(inputs), units))


def to_network(name: str, inputs: Iterable[str], model: nn.Module) -> Network:
    return Network(name, tuple(inputs), {layer: array.numpy() for layer, array in model.state_dict().items()})


def _model(inputs: int, units: tuple[int, int]) -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            input=nn.Linear(inputs, units[0]),
            first=nn.ReLU(),
            dropout=nn.Dropout(0.1),
            hidden=nn.Linear(*units),
            second=nn.ReLU(),
            output=nn.Linear(units[1], 1),
        )
    )


def fit(name: str, examples: Sequence[Examples], units: tuple[int, int], epochs: int) -> Network:
    names, parts = examples[0][0], zip(*((stack(own), *rest) for own, *rest in examples), strict=True)
    columns = [torch.tensor(np.concatenate(part)).float() for part in parts]
    columns[2] /= columns[2].mean()
    count = len(columns[0])
    model, batch = _model(len(names), units), min(count // LEAST_STEPS + 1, LARGEST_BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=epochs * (count // batch + 1))
    whole = [name.startswith("meeting.") and not name.startswith("meeting.has_") for name in names]
    noise = torch.tensor(np.where(whole, MEETING_NOISE, INPUT_NOISE)).float()
    for _ in range(epochs):
        losses = []
        for rows in torch.randperm(count).split(batch):
            inputs, answers, matter = (part[rows] for part in columns)
            odds = model(inputs + noise * torch.randn_like(inputs))[:, 0]
            loss = nn.functional.binary_cross_entropy_with_logits(odds, answers, matter)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
    print(f"{name}: {count} examples, loss {np.mean(losses):.3f}", flush=True)
    return to_network(name, names, model)
