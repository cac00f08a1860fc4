"""The net that rates moves and positions."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from arena.agents.nets.blueprint import Blueprint, planes
from arena.agents.nets.patterns import Patterns
from arena.agents.nets.stored import Net, padded, seeded


class PolicyValueNet(Net):
    """Takes an observation and the mover's seat, one-hot. Gives logits, then a value a seat."""

    input_scale: Tensor
    value_scale: Tensor

    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        self.plan = plan
        self.register_buffer("input_scale", torch.ones(math.prod(plan.shape) + plan.seats))
        self.register_buffer("value_scale", torch.ones(()))
        self.body = _Convolutional(plan) if plan.kind == "conv" else _Dense(plan)
        self.head = nn.Linear(self.body.features, plan.actions + plan.seats)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.body(inputs * self.input_scale))  # type: ignore[no-any-return]

    @torch.inference_mode()
    def answer(self, inputs: Tensor) -> Tensor:
        """With values in the game's own units."""
        outputs: Tensor = self(inputs).float()
        values = outputs[:, self.plan.actions :]
        values.tanh_() if self.plan.squashed else values.mul_(self.value_scale)
        return outputs

    def evaluate(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """`answer` for a search that runs on the CPU."""
        rows = torch.from_numpy(padded(inputs, self.body.granule)).to(self.input_scale.device)
        return self.answer(rows).cpu().numpy()[: len(inputs)]


def new_net(plan: Blueprint, seed: int, device: str) -> PolicyValueNet:
    with seeded(seed):
        return PolicyValueNet(plan).to(device)


def _gate(pairs: Tensor) -> Tensor:
    """Products let one layer say "this and that"."""
    gates, values = pairs.chunk(2, 1)
    return gates.relu() * values


class _Dense(nn.Module):
    granule = 1

    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        self.features = width = plan.width
        self.stem = nn.Linear(math.prod(plan.shape) + plan.seats, 2 * width)
        self.patterns = None
        if plan.kind == "patterns":
            self.patterns = Patterns(plan.shape, plan.pieces, plan.reach, 2 * width)
        self.widen = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(plan.blocks))
        self.narrow = nn.ModuleList(nn.Linear(width, width) for _ in range(plan.blocks))

    def forward(self, inputs: Tensor) -> Tensor:
        pairs = self.stem(inputs)
        features = _gate(pairs.add_(self.patterns(inputs)) if self.patterns else pairs)
        for widen, narrow in zip(self.widen, self.narrow, strict=True):
            features = narrow(_gate(widen(features))).add_(features)
        return features


class _Convolutional(nn.Module):
    granule = 32
    places: Tensor

    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        places = planes(plan.shape)
        assert places is not None
        seats = places.size + np.arange(plan.seats)[:, None, None] + 0 * places[:1]
        # Each cell's numbers lie together, the order that convolutions are fastest in.
        cells = np.concatenate([places, seats]).transpose(1, 2, 0)
        self.register_buffer("places", torch.from_numpy(cells.copy()), persistent=False)
        self.features = 128
        self.stem = nn.Conv2d(cells.shape[2], plan.width, 3, padding=1)
        self.layers = nn.ModuleList(
            nn.Conv2d(plan.width, plan.width, 3, padding=1) for _ in range(2 * plan.blocks)
        )
        self.squeeze = nn.Linear(plan.width, 8)
        self.gather = nn.Linear(8 * places[0].size, self.features)

    def forward(self, inputs: Tensor) -> Tensor:
        cells = inputs.index_select(1, self.places.flatten()).view(-1, *self.places.shape)
        board = self.stem(cells.permute(0, 3, 1, 2)).relu_()
        for first, second in zip(self.layers[::2], self.layers[1::2], strict=True):
            board = second(first(board).relu_()).add_(board).relu_()
        squeezed = functional.relu(self.squeeze(board.permute(0, 2, 3, 1)))
        return functional.relu(self.gather(squeezed.flatten(1)))
