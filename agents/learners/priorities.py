"""Draws entries in proportion to their priorities (Schaul et al., 2016), from a tree of sums."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.games.batch import Ints
from arena.games.game import Buffer
from arena.games.jit.kernel import Routine


class Priorities:
    def __init__(self, capacity: int) -> None:
        self._leaves = 1 << (capacity - 1).bit_length()
        self.sums = np.zeros(2 * self._leaves)
        """Node 1 is the root, and node n the sum of 2n and 2n + 1. 0 keeps the highest so far."""
        self.sums[0] = 1.0

    @property
    def highest(self) -> float:
        return float(self.sums[0])

    def assign(self, entries: Ints, priorities: ArrayLike) -> None:
        _assign(self.sums, entries + self._leaves, np.full(len(entries), priorities, float))

    def draw(
        self, count: int, correction: float, rng: np.random.Generator
    ) -> tuple[Ints, NDArray[np.float32]]:
        """Entries, and weights that undo the bias: wholly, if `correction` is 1."""
        nodes = np.ones(count, np.int64)
        _descend(self.sums, rng.random(count) * self.sums[1], nodes)
        weights = self.sums[nodes].clip(1e-30) ** -correction
        return nodes - self._leaves, (weights / weights.max()).astype(np.float32)


@Routine
def _assign(sums: Buffer, nodes: Buffer, priorities: Buffer) -> None:
    for i in range(len(nodes)):
        node = nodes[i]
        sums[node], sums[0] = priorities[i], max(sums[0], priorities[i])
        while node > 1:
            node //= 2
            sums[node] = sums[2 * node] + sums[2 * node + 1]


@Routine
def _descend(sums: Buffer, draws: Buffer, nodes: Buffer) -> None:
    for i in range(len(draws)):
        node, left = 1, draws[i]
        while 2 * node < len(sums):
            node *= 2
            if left >= sums[node] and sums[node + 1] > 0:  # Rounding must not reach an empty one.
                node, left = node + 1, left - sums[node]
        nodes[i] = node
