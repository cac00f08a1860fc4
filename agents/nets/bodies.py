"""First layers: from flat observations, as arrays, to features."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from arena.agents.nets.blueprint import ActionBlueprint, planes
from arena.agents.nets.patterns import Patterns
from arena.games.game import Buffer
from arena.games.jit.kernel import Routine


class Dense(nn.Module):
    scale: Tensor

    def __init__(self, plan: ActionBlueprint) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(math.prod(plan.shape)))
        self.stem = nn.Linear(math.prod(plan.shape), plan.width)
        self.patterns = None
        if plan.kind == "patterns":
            self.patterns = Patterns(plan.shape, plan.pieces, plan.reach, plan.width)

    def forward(self, observations: NDArray[Any]) -> Tensor:
        inputs = torch.from_numpy(observations).to(self.scale.device) * self.scale
        features: Tensor = self.stem(inputs)
        return features.add_(self.patterns(inputs)) if self.patterns else features


class SmallConvolution(nn.Module):
    """The MinAtar paper's 16 filters of 3x3, as a product with patches, which is quicker."""

    def __init__(self, plan: ActionBlueprint) -> None:
        super().__init__()
        places = planes(plan.shape, plan.brightest > 0)
        assert places is not None
        windows = np.lib.stride_tricks.sliding_window_view(places, (3, 3), axis=(1, 2))
        self._places = windows.transpose(1, 2, 0, 3, 4).astype(np.uint32).ravel()
        self.filters, self._scale = nn.Linear(9 * len(places), 16), 1 / max(1, plan.brightest)
        self.features = 16 * len(self._places) // self.filters.in_features

    def forward(self, observations: NDArray[Any]) -> Tensor:
        patches = np.empty((len(observations), len(self._places)), np.float32)
        _gather(observations, self._places, np.float32(self._scale), patches)
        inputs = torch.from_numpy(patches).to(self.filters.weight.device)
        features: Tensor = self.filters(inputs.view(-1, self.filters.in_features))
        return features.view(len(patches), self.features)


class Nature(nn.Module):
    """The three convolutions of Mnih et al. (2015)."""

    def __init__(self, plan: ActionBlueprint) -> None:
        super().__init__()
        places = planes(plan.shape, plan.brightest > 0)
        assert places is not None
        self._shape, self._brightest = plan.shape, max(1, plan.brightest)
        self._is_planes_first = places.flags.c_contiguous
        self.first = nn.Conv2d(len(places), 32, 8, 4)
        self.others = nn.ModuleList([nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3)])
        self.features = 64 * math.prod(((side - 8) // 4 - 3) // 2 - 1 for side in places.shape[1:])
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, observations: NDArray[Any]) -> Tensor:
        first = self.first
        pictures = torch.from_numpy(observations).to(first.weight.device).view(-1, *self._shape)
        if self._is_planes_first:  # Convolutions are fastest with each cell's numbers together.
            pictures = torch.stack(pictures.unbind(1), 3)
        weights = first.weight / self._brightest  # Quicker than scaling the many pixels.
        pictures = pictures.bfloat16() if torch.is_autocast_enabled("cpu") else pictures.float()
        features = functional.conv2d(pictures.permute(0, 3, 1, 2), weights, first.bias, 4)
        for layer in self.others:
            features = layer(features.relu_())
        return features.permute(0, 2, 3, 1).flatten(1)


@Routine
def _gather(observations: Buffer, places: Buffer, scale: Any, patches: Buffer) -> None:
    for row in range(len(patches)):
        seen, patch = observations[row], patches[row]
        for i in range(len(places)):
            patch[i] = seen[places[i]] * scale
