"""Fitting `diafuse.methods.fused.classifiers.judge`, the shape of the linking and the standing network."""

from collections import OrderedDict
from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

from diafuse.dsp.units import Bools, Floats
from diafuse.methods.fused.classifiers import Weights

INPUT_NOISE = 0.05
# Inputs that hold for a whole meeting would let a network learn each meeting by heart.
CONTEXT, CONTEXT_NOISE = slice(-10, -2), 0.25
LEAST_STEPS = 1000  # in an epoch; fewer examples come in smaller batches
LARGEST_BATCH = 1024

type Examples = tuple[Floats, Bools, Floats]  # inputs, the right answers, and how much each matters


def stack(examples: Iterable[Examples]) -> list[torch.Tensor]:
    inputs, same, matter = (
        torch.tensor(np.concatenate(part)).float() for part in zip(*examples, strict=True)
    )
    return [inputs, same, matter / matter.mean()]


def network(inputs: int, units: tuple[int, int]) -> nn.Module:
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


def fit(examples: list[torch.Tensor], units: tuple[int, int], epochs: int) -> Weights:
    count, width = examples[0].shape
    model, batch = network(width, units), min(count // LEAST_STEPS + 1, LARGEST_BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=epochs * (count // batch + 1))
    noise = torch.full((width,), INPUT_NOISE)
    noise[CONTEXT] = CONTEXT_NOISE
    for _ in range(epochs):
        losses = []
        for rows in torch.randperm(count).split(batch):
            inputs, answers, matter = (part[rows] for part in examples)
            odds = model(inputs + noise * torch.randn_like(inputs))[:, 0]
            loss = nn.functional.binary_cross_entropy_with_logits(odds, answers, matter)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
    print(f"{count} examples, loss {np.mean(losses):.3f}", flush=True)
    return weights(model)


def weights(model: nn.Module) -> Weights:
    return {name: array.numpy() for name, array in model.state_dict().items()}
