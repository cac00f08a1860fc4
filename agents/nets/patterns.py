"""Reads a board by looking up a learnt vector for what stands on each small group of cells.

On a CPU that costs a tenth of a small convolutional net, and learns from fewer positions.
"""

import numpy as np
import torch
from torch import Tensor, nn

from arena.agents.nets.bags import Bags, sum_rows
from arena.agents.nets.blueprint import patterns, planes


class Patterns(nn.Module):
    kinds: Tensor
    digits: Tensor
    offsets: Tensor
    places: Tensor

    def __init__(self, shape: list[int], pieces: list[int], reach: int, width: int) -> None:
        super().__init__()
        places = planes(shape)
        assert places is not None
        groups = patterns(places.shape[1], places.shape[2], reach)
        self.base = len(pieces) + 1
        digits = np.zeros((places[0].size, len(groups)))
        for i, cells in enumerate(groups):
            digits[cells, i] = self.base ** np.arange(reach)
        for name, constant in {
            "places": torch.from_numpy(places[pieces].ravel()),
            "kinds": torch.arange(1.0, self.base)[:, None],
            "digits": torch.from_numpy(digits).float(),
            "offsets": torch.arange(float(len(groups))) * self.base**reach,
        }.items():
            self.register_buffer(name, constant, persistent=False)
        self.table = nn.Parameter(torch.randn(len(groups) * self.base**reach, width) * 0.02)

    def forward(self, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, enabled=False):  # Row numbers must be exact.
            marks = inputs.index_select(1, self.places).view(len(inputs), self.base - 1, -1)
            # The clamp is for combinations of planes that random play never showed.
            cells = (marks * self.kinds).sum(1).clamp_(0, self.base - 1)
            rows = torch.addmm(self.offsets, cells, self.digits).int()
        return sum_rows(self.table, Bags(rows), lambda: _holders(rows, len(self.table)))


def _holders(bags: Tensor, size: int) -> Bags:
    rows, order = bags.flatten().sort(stable=True)
    starts = torch.searchsorted(rows, torch.arange(size, device=rows.device).int())
    return Bags((order.double() / bags.shape[1]).long(), starts)
