"""Sums of a table's rows, which is how sparse inputs are read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Bags(NamedTuple):
    rows: Tensor
    """A line for each bag; or flat, with the index at which each bag `starts`."""
    starts: Tensor | None = None


def sum_rows(table: Tensor, bags: Bags, holders: Callable[[], Bags]) -> Tensor:
    """`holders` gives, for each row of the table, the bags that hold it."""
    if not torch.is_grad_enabled():
        return _sum(table, bags)
    return _SumRows.apply(table, bags, holders)  # type: ignore[no-any-return, no-untyped-call]


def _sum(table: Tensor, bags: Bags) -> Tensor:
    return functional.embedding_bag(bags.rows, table.detach(), bags.starts, mode="sum")


class _SumRows(torch.autograd.Function):
    """The gradient is a sum of rows too. Torch's own takes five times as long on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, bags: Bags, holders: Callable[[], Bags]) -> Tensor:
        context.bags, context.holders = bags, holders
        return _sum(table, bags)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None, None]:
        return sum_rows(slopes[0].contiguous(), context.holders(), lambda: context.bags), None, None
