"""Reads a sparse picture as a sum of learnt vectors, two for each mark on it.

One is for where the mark is, and one for where it is from the player. So what is learnt about an
enemy two cells ahead holds all over the screen, as with convolutions, at a fraction of their cost.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from arena.agents.nets.bags import Bags, sum_rows
from arena.agents.nets.blueprint import planes
from arena.games.game import Buffer
from arena.games.jit.kernel import Routine


class Marks(nn.Module):
    def __init__(self, shape: list[int], player: int, width: int) -> None:
        """`player` is the plane whose first mark is the player."""
        super().__init__()
        places = planes(shape, pixels=True)
        assert places is not None
        count, rows, columns = places.shape
        plane, row, column = np.indices(places.shape)
        cells = (row * (2 * columns - 1) + column) * count
        self._offsets = np.zeros(places.size, np.int32)
        self._offsets[places] = cells + plane
        self._player = places[player].ravel()
        self._origin = places.size + int(cells.max()) + player
        size = places.size + (2 * rows - 1) * (2 * columns - 1) * count
        self.table = nn.Parameter(torch.randn(size, width) * 0.02)

    def forward(self, pictures: NDArray[Any]) -> Tensor:
        rows = np.empty(2 * np.count_nonzero(pictures) + 1, np.int32)
        starts = np.empty(len(pictures) + 1, np.int32)
        _find(pictures, self._player, self._offsets, self._origin, rows, starts)

        def holders() -> Bags:
            owners, firsts = np.empty_like(rows), np.zeros(len(self.table) + 1, np.int32)
            _transpose(rows, starts, owners, firsts)
            return self._bags(owners, firsts)

        return sum_rows(self.table, self._bags(rows, starts), holders)

    def _bags(self, rows: NDArray[np.int32], starts: NDArray[np.int32]) -> Bags:
        return Bags(*(torch.from_numpy(each[:-1]).to(self.table.device) for each in (rows, starts)))


@Routine
def _find(
    pictures: Buffer, player: Buffer, offsets: Buffer, origin: int, rows: Buffer, starts: Buffer
) -> None:
    end = starts[0] = 0
    for i in range(len(pictures)):
        picture, start, centre = pictures[i], end, 0
        for place in range(len(picture)):
            rows[end] = place
            end += picture[place] != 0
        while centre < len(player) - 1 and picture[player[centre]] == 0:
            centre += 1
        for mark in range(start, end):
            rows[end + mark - start] = origin + offsets[rows[mark]] - offsets[player[centre]]
        end = starts[i + 1] = 2 * end - start


@Routine
def _transpose(rows: Buffer, starts: Buffer, owners: Buffer, firsts: Buffer) -> None:
    """A counting sort."""
    for mark in range(len(rows) - 1):
        firsts[rows[mark]] += 1
    for row in range(1, len(firsts)):
        firsts[row] += firsts[row - 1]
    for bag in range(len(starts) - 1):
        for mark in range(starts[bag], starts[bag + 1]):
            firsts[rows[mark]] -= 1
            owners[firsts[rows[mark]]] = bag
