"""Reads a board by looking up a learnt vector for what stands on each small group of cells.

On a CPU that costs a tenth of a small convolutional net, and learns from fewer positions.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arena.agents.nets.blueprint import Blueprint, patterns, planes


class Patterns(nn.Module):
    kinds: Tensor
    digits: Tensor
    offsets: Tensor
    places: Tensor

    def __init__(self, plan: Blueprint, width: int) -> None:
        super().__init__()
        places = planes(plan.shape)
        assert places is not None
        groups = patterns(places.shape[1], places.shape[2], plan.reach)
        self.base = len(plan.pieces) + 1
        digits = np.zeros((places[0].size, len(groups)))
        for i, cells in enumerate(groups):
            digits[cells, i] = self.base ** np.arange(plan.reach)
        for name, constant in {
            "places": torch.from_numpy(places[plan.pieces].ravel()),
            "kinds": torch.arange(1.0, self.base)[:, None],
            "digits": torch.from_numpy(digits).float(),
            "offsets": torch.arange(float(len(groups))) * self.base**plan.reach,
        }.items():
            self.register_buffer(name, constant, persistent=False)
        self.table = nn.Parameter(torch.randn(len(groups) * self.base**plan.reach, width) * 0.02)

    def forward(self, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, enabled=False):  # Row numbers must be exact.
            marks = inputs.index_select(1, self.places).view(len(inputs), self.base - 1, -1)
            # The clamp is for combinations of planes that random play never showed.
            cells = (marks * self.kinds).sum(1).clamp_(0, self.base - 1)
            rows = torch.addmm(self.offsets, cells, self.digits).int()
        if not torch.is_grad_enabled():
            return _sum_rows(self.table, rows)
        return _SumRows.apply(self.table, rows)  # type: ignore[no-any-return, no-untyped-call]


def _sum_rows(table: Tensor, rows: Tensor) -> Tensor:
    return functional.embedding_bag(rows, table.detach(), mode="sum")


class _SumRows(torch.autograd.Function):
    """The gradient is a sum of rows too. Torch's own takes five times as long on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor) -> Tensor:
        context.rows, context.size = rows, len(table)
        return _sum_rows(table, rows)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None]:
        rows, order = context.rows.flatten().sort(stable=True)
        starts = torch.searchsorted(rows, torch.arange(context.size, device=rows.device).int())
        positions = (order.double() / context.rows.shape[1]).long()
        return functional.embedding_bag(positions, slopes[0].contiguous(), starts, mode="sum"), None
